import { serve } from "../../operations/serve.ts";
import { EXIT } from "../exit.ts";
import { catchInterrupts } from "../interrupt.ts";
import type { Invocation } from "../invocation.ts";

export default async function supervise(
  { cwd, env }: Invocation,
  _: object,
  run: string,
): Promise<number> {
  const signal = catchInterrupts();
  await serve({ run, cwd, env, signal });
  return signal.aborted ? EXIT.interrupted : EXIT.ok;
}
