import { dirname, join } from "node:path";
import * as z from "zod";
import type { Environment } from "../environment.ts";
import { MusterError } from "../errors.ts";
import type { Settings } from "../settings/settings.ts";
import type { Engine } from "../supervisor/lease.ts";
import type { Exporter } from "../telemetry/exporter.ts";
import type { TimeTally } from "../views/time-tally.ts";
import type { Treeish } from "../workspace/repository.ts";
import type { Supervisors } from "./supervisors.ts";

/** What every operation works with. */
export interface Context {
  engine: Engine;
  supervisors: Supervisors;
  /** Undefined unless the environment asks for traces. */
  exporter: Exporter | undefined;
  cwd: string;
  env: Environment;
  home: string;
  /** The name of the model that a program passed to the library. */
  ownModel: string | undefined;
  /** Aborts when Muster is closed. */
  signal: AbortSignal;
  checkout(): Promise<string>;
  tallyOf(run: string): TimeTally;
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

const MAX_TEXT_BYTES = 1024 * 1024;

/** Something that a person wrote, such as an ask. */
export function written(what: string): z.ZodType<string> {
  return z
    .string()
    .refine((text) => text.trim() !== "", `The ${what} is empty. Say what you want in words.`)
    .refine(
      (text) => Buffer.byteLength(text) <= MAX_TEXT_BYTES,
      `The ${what} is over 1 MiB. Put the long part in a file, and name the file in the ${what}.`,
    )
    .overwrite((text) => text.trim());
}

export const name = z.string().max(200);
export const detach = z.boolean().default(false);

const objectId = z
  .string()
  .regex(/^([0-9a-f]{40}|[0-9a-f]{64})$/, "Give the whole id of a commit or a tree.")
  .transform((id) => id as Treeish);
export const range = z.object({ from: objectId, to: objectId });

/** Each value is checked where the layers of settings are put together. */
export const givenSettings: z.ZodType<Partial<Settings>> = z.looseObject({}).default({});

/** The `muster` command. The bundle is flat, so it lies beside whichever file holds this code. */
export const COMMAND_FILE = join(dirname(import.meta.filename), "cli.js");
