import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Environment } from "../environment.ts";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import { SETTINGS_FILE } from "../settings/home.ts";
import { loadSettings } from "../settings/layers.ts";
import { openStore } from "../store/open.ts";
import { peek } from "../store/peek.ts";
import type { Origins } from "../store/records/origins.ts";
import { wordLeftOut, wordOrigin } from "../views/origins.ts";
import { findCheckout, resolveBase } from "../workspace/checkout.ts";
import { chooseChecks } from "./checks.ts";

interface Initialized {
  checkout: string;
  file: string;
  /** False if the checkout had a settings file, which is left as it was. */
  created: boolean;
  /** What a run would now use. */
  checks: string[];
  setup: string | null;
  origins: Origins;
}

/** Writes the checkout's `muster.toml` with what Muster infers, unless it has one. */
export async function init({ cwd, env }: { cwd: string; env: Environment }): Promise<Initialized> {
  const checkout = await findCheckout(cwd, env);
  const file = join(checkout, SETTINGS_FILE);
  const settings = await loadSettings({ given: {}, checkout, env, cwd });
  const { commit: base } = await resolveBase(checkout, settings.from, env);
  const place = { checkout, env, base, answers: (await peek(env, checkout)).checkout };
  // The file is the project's, so the person's own settings stay out of it.
  const own = await chooseChecks({ ...place, settings: {} });
  const created = await create(file, settingsText(own.origins));
  const isOverruled = settings.check !== undefined || settings.setup !== undefined;
  const { origins } = isOverruled ? await chooseChecks({ ...place, settings }) : own;
  await markUsed(checkout, env);
  const checks = origins.checks.map(({ command }) => command);
  return { checkout, file, created, checks, setup: origins.setup?.command || null, origins };
}

async function markUsed(checkout: string, env: Environment): Promise<void> {
  const store = await openStore(env);
  await store.writeShared((writer) => writer.markUsed(checkout)).finally(() => store.close());
}

/** Whether it was made. */
async function create(file: string, text: string): Promise<boolean> {
  try {
    await writeFile(file, text, { flag: "wx" });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    // A full disk leaves an empty file, which the next try would take for the person's.
    if (codeOf(error) === "ENOSPC") await rm(file, { force: true });
    const advice = "Check the free space and the permissions there, and run `muster init` again.";
    throw new MusterError("failed", `Cannot write ${file}: ${messageOf(error)}. ${advice}`);
  }
}

function settingsText({ checks, setup, leftOut }: Origins): string {
  const list = checks.map((check) => `  ${string(check.command)}, ${comment(wordOrigin(check))}\n`);
  const rest = leftOut.map((each) => `\n${comment(`  ${wordLeftOut(each)}`)}`);
  return `# Muster's settings for this repository. The keys are the flags of \`muster run\` in snake case.

# Each must exit 0, in a clean copy, before a run is done.
${list.length > 0 ? `check = [\n${list.join("")}]` : '# check = ["make test"]'}${rest.length > 0 ? `\n# Left out:${rest.join("")}` : ""}

# Prepares each workspace. Left out, it is inferred from the lockfile.
${setup ? `setup = ${string(setup.command)} ${comment(wordOrigin(setup))}` : '# setup = "make deps"'}

# Ignored files that a workspace needs.
# copy = [".env.test"]

# Files that the work must not change.
# protect = ["migrations/**"]

# Limits for each run: US dollars, and time.
# budget = 5
# timeout = "90m"
`;
}

/** JSON's strings are also TOML's, but for one character. */
function string(text: string): string {
  return JSON.stringify(text).replaceAll("\x7f", "\\u007f");
}

function comment(text = ""): string {
  return `# ${text.replace(/\p{Cc}/gu, " ")}`;
}
