import { notify as sendUnsent } from "../../operations/notify.ts";
import { EXIT } from "../exit.ts";
import type { Invocation } from "../invocation.ts";

export default async function notify({ env }: Invocation, _: object, run: string): Promise<number> {
  await sendUnsent(run, env);
  return EXIT.ok;
}
