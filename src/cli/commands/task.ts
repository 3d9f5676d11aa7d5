import { callSupervisor } from "../../shell/channel.ts";
import { EXIT } from "../exit.ts";
import type { Context } from "../invocation.ts";
import { textOrStdin } from "../stdin.ts";

/** The supervisor reads the flags, since it alone knows which tools this agent has. */
export default async function task(
  { env, stdout, stderr }: Context,
  _: object,
  given: string[],
): Promise<number> {
  const args = given.filter((arg) => arg !== "--json");
  const readsStdin = args.length === 1 && !args[0]?.startsWith("-") && !process.stdin.isTTY;
  const stdin = readsStdin ? await textOrStdin("-", "input", stderr) : "";
  const { text, isError = false } = await callSupervisor(env, { args, stdin });
  if (args.length < given.length) stdout.lines([JSON.stringify({ text, isError })]);
  else (isError ? stderr : stdout).lines([text]);
  return isError ? EXIT.failed : EXIT.ok;
}
