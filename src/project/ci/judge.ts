// Which statements of a job can be checks here, and why each of the others cannot.

import { posix } from "node:path";
import { firstLine } from "../../text.ts";
import { type Call, within } from "../calls/calls.ts";
import { optionValue } from "../calls/shell-source.ts";
import type { InferredCheck, LeftOut, Source } from "../infer.ts";
import { parsePackageJson } from "../kinds/node.ts";
import {
  IS_ACTION,
  type Job,
  NEEDS_SECRET,
  NEEDS_SERVICE,
  OTHER_REPOSITORY,
  OWN_ENVIRONMENTS,
  SECRET,
  UNKNOWN,
} from "./job.ts";
import { type Local, localCommand, type Means } from "./local-command.ts";
import {
  CHANGES_CHECKOUT,
  isBuild,
  type Purpose,
  purposeOf,
  reasonInName,
  testsRunBy,
} from "./purposes.ts";
import type { Statement } from "./statements.ts";

const LOCKFILES = [
  "package-lock.json",
  "yarn.lock",
  "pnpm-lock.yaml",
  "bun.lock",
  "requirements.txt",
];

const NOT_KNOWN = "is no test, linter or build that Muster knows";
/** What is left out for these reasons most likely checks something. */
const MISSED = new Set([
  NEEDS_SERVICE,
  NEEDS_SECRET,
  IS_ACTION,
  OWN_ENVIRONMENTS,
  OTHER_REPOSITORY,
]);

export interface Candidate extends InferredCheck {
  calls: Call[];
}

export interface Rejected extends LeftOut {
  /** It would have been a check, so a person may miss it. */
  isMissed: boolean;
}

export interface Judged {
  candidates: Candidate[];
  rejected: Rejected[];
}

/** Undefined if the job as a whole can give checks. */
export function rejectionOf({ name, steps, obstacle }: Job, file: string): Rejected | undefined {
  const named =
    steps.length > 0 && (reasonInName(name) ?? reasonInName(`${posix.parse(file).name} ${name}`));
  const reason = named || obstacle;
  if (reason === undefined) return undefined;
  return { command: null, file, job: name, reason, isMissed: MISSED.has(reason) };
}

export async function judgeStatements(
  statements: readonly Statement[],
  source: Source,
  means: Means,
): Promise<Judged> {
  const judged: Judged = { candidates: [], rejected: [] };
  /** Why none of the remaining statements can be a check. */
  let blocked: string | undefined;
  const prepared: Candidate[] = [];
  for (const statement of statements) {
    const calls = await means.reader.ofSource(statement.source, statement.directory);
    const purpose = purposeOfStatement(statement, calls, means);
    if (purpose.kind === "install") blocked ??= await installApart(calls, means);
    if (purpose.kind === "idle" || purpose.kind === "install") continue;
    const local = await commandOf(statement, purpose, blocked, means);
    if ("command" in local) {
      if (testsRunBy(calls).length > 0) judged.candidates.push(...prepared.splice(0));
      const list = purpose.kind === "prepare" ? prepared : judged.candidates;
      list.push({ ...source, command: local.command, calls });
    } else if (purpose.kind !== "prepare") {
      const command = shown(statement);
      const isMissed =
        purpose.kind === "other"
          ? MISSED.has(local.reason)
          : ![blocked, NOT_KNOWN].includes(local.reason);
      judged.rejected.push({ ...source, command, reason: local.reason, isMissed });
      const isNeeded = purpose.kind === "other" ? purpose.isNeeded : isBuild(calls);
      if (isNeeded) blocked ??= `comes after \`${command}\`, which is left out`;
    }
  }
  return judged;
}

async function commandOf(
  statement: Statement,
  purpose: Purpose,
  blocked: string | undefined,
  means: Means,
): Promise<Local> {
  const reason = purpose.kind === "other" ? purpose.reason : (statement.obstacle ?? blocked);
  if (reason !== undefined) return { reason };
  const local = await localCommand(statement, means);
  return "command" in local && purpose.kind === "unknown" ? { reason: NOT_KNOWN } : local;
}

function purposeOfStatement(statement: Statement, calls: Call[], { project }: Means): Purpose {
  const { isNeeded, obstacle = "" } = statement;
  if (isNeeded !== undefined) return { kind: "other", reason: obstacle, isNeeded };
  const purpose = purposeOf(calls);
  const overwrites = ({ name, args, directory }: Call): boolean =>
    name === "cp" && project.files.includes(within(directory, args.at(-1)));
  return purpose.kind === "prepare" && calls.some(overwrites) ? CHANGES_CHECKOUT : purpose;
}

/** Why an install in a folder is not made up for by the setup, if it is not. */
async function installApart(
  [call]: Call[],
  { project, setup = "" }: Means,
): Promise<string | undefined> {
  const folder = call && within(call.directory, optionValue(call.args, /^--(prefix|cwd|dir)$/));
  if (!folder || setup.includes(folder)) return undefined;
  const top = parsePackageJson(await project.read("package.json"));
  const own = parsePackageJson(await project.read(`${folder}/package.json`));
  const isWorkspace = Boolean(top.workspaces) || project.has("pnpm-workspace.yaml");
  const isApart =
    LOCKFILES.some((name) => project.has(`${folder}/${name}`)) ||
    (!isWorkspace && Boolean(own.dependencies ?? own.devDependencies));
  return isApart ? `needs an install in ${folder}, which the setup does not do` : undefined;
}

function shown({ source, directory }: Statement): string {
  const whole = directory === "" ? source : `cd ${directory} && ${source}`;
  const line = firstLine(whole.slice(0, 1000).replace(/(\\\n|\s)+/g, " "), 120);
  return line.replaceAll(UNKNOWN, "…").replaceAll(SECRET, "***");
}
