import { execFile } from "node:child_process";
import type { Environment } from "../environment.ts";
import { codeOf, refuse } from "../errors.ts";
import { HURRIED_SECONDS, unlessTooSlow } from "../shell/hurry.ts";

const TIMEOUT_MS = 10 * 60 * 1000;

/** Where the person's own programs run, with their logins, settings and hooks. */
export interface ProgramRunner {
  checkout: string;
  env: Environment;
  /** Once it aborts, a program that hangs is given up on. */
  hurry: AbortSignal;
}

/** Gives what the program printed. Any failure is a refusal, since it is the person's to mend. */
export async function runAsPerson(
  { checkout, env, hurry }: ProgramRunner,
  program: string,
  args: readonly string[],
): Promise<string> {
  const result = await unlessTooSlow(hurry, (marks) => {
    const variables = { ...env, ...marks, GIT_TERMINAL_PROMPT: "0" };
    const options = { cwd: checkout, env: variables, timeout: TIMEOUT_MS };
    return new Promise<{ error: Error | null; stdout: string; stderr: string }>((resolve) => {
      const child = execFile(program, args, options, (error, stdout, stderr) =>
        resolve({ error, stdout, stderr }),
      );
      child.stdin?.end();
    });
  });
  const command = [program, ...args.slice(0, 2).filter((arg) => !arg.startsWith("-"))].join(" ");
  if (result === undefined) refuse(`${command} did not end within ${HURRIED_SECONDS} s.`);
  const { error, stdout, stderr } = result;
  if (codeOf(error) === "ENOENT")
    refuse(`A pull request needs the ${program} command. Install it.`);
  // Git quotes a remote's URL with its user's name, which may be a token.
  const complaint = (stderr.trim() || error?.message)?.replace(/(?<=https?:\/\/)[^/\s]*@/gi, "");
  if (error !== null) refuse(`${command} failed: ${complaint}`);
  return stdout.trim();
}
