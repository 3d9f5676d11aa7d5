import { execFile } from "node:child_process";
import { mkdir, mkdtemp, realpath, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { promisify } from "node:util";
import type { Environment } from "../environment.ts";
import { MusterError, messageOf } from "../errors.ts";
import { FILES } from "./script.ts";

interface Sample {
  checkout: string;
  /** The sample's own `MUSTER_HOME`, relative to its checkout. */
  home: string;
  /** Holds none of the person's keys or settings. */
  env: Environment;
}

const GIT_STEPS = [
  ["init", "--quiet", "--initial-branch=main"],
  ["config", "user.name", "Muster demo"],
  ["config", "user.email", "demo@muster.invalid"],
  ["add", "."],
  ["commit", "--quiet", "--message=Add daysInMonth"],
];

/**
 * Makes the demo's repository in a new temporary folder, and leaves it for the person to explore.
 */
export async function makeSample({ PATH, LANG }: Environment): Promise<Sample> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "muster-demo-")));
  const checkout = join(folder, "calendar");
  const home = join("..", "state");
  const env = {
    PATH: [dirname(process.execPath), PATH].filter(Boolean).join(delimiter),
    LANG,
    HOME: join(folder, "home"),
    MUSTER_HOME: join(checkout, home),
  };
  await Promise.all([mkdir(checkout), mkdir(env.HOME)]);
  for (const [name, content] of Object.entries(FILES))
    await writeFile(join(checkout, name), content);
  try {
    for (const args of GIT_STEPS) await promisify(execFile)("git", args, { cwd: checkout, env });
  } catch (cause) {
    const message = `The demo needs git 2.38 or newer, and could not run it: ${messageOf(cause)}`;
    throw new MusterError("failed", message, { cause });
  }
  return { checkout, home, env };
}
