import type { z } from "zod";
import type { Engine } from "../engine/engine.ts";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import type { Supervisors } from "./supervisors.ts";

/** What every operation works with. */
export interface Context {
  engine: Engine;
  supervisors: Supervisors;
  cwd: string;
  env: Environment;
  home: string;
  /** The name of the model that a program passed to the library. */
  ownModel: string | undefined;
  /** Aborts when Muster is closed. */
  signal: AbortSignal;
  checkout(): Promise<string>;
}

/** Defined once, for the library, the command line and every other front end. */
export interface Operation<Input, Output, Extra extends unknown[]> {
  input: z.ZodType<Input>;
  run(context: Context, input: unknown, ...extra: Extra): Output;
}

export function operation<Input, Output, Extra extends unknown[] = []>(
  input: z.ZodType<Input>,
  run: (context: Context, input: Input, ...extra: Extra) => Output,
): Operation<Input, Output, Extra> {
  return {
    input,
    run(context, given, ...extra) {
      if (context.signal.aborted) throw new MusterError("input", "This Muster has been closed.");
      const { data, error } = input.safeParse(given ?? {});
      if (error === undefined) return run(context, data, ...extra);
      const problems = error.issues.map(({ code, path, message }) =>
        code === "custom" ? message : `${path.join(".") || "The input"}: ${message}`,
      );
      throw new MusterError("input", problems.join("\n"));
    },
  };
}
