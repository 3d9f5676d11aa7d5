import { execFile } from "node:child_process";
import { tmpdir } from "node:os";
import { promisify } from "node:util";
import { installedAgents, requireInstalled } from "../agent/outside/acp/presets.ts";
import type { Environment } from "../environment.ts";
import { codeOf, messageOf } from "../errors.ts";
import { forgeOf, wordForge } from "../forge/forges.ts";
import {
  faultOfFolder,
  faultOfOpenFiles,
  faultOfTempFolder,
  freeBytes,
} from "../machine-faults.ts";
import { connectModel } from "../model/connect.ts";
import { baseUrlFor, DEFAULT_KEY_VARIABLES, defaultModel } from "../model/providers.ts";
import { needsModel, outsideAgentsOf, PRESET_NAMES } from "../settings/agent-names.ts";
import { homeOf, storeFileOf } from "../settings/home.ts";
import { loadSettings, mistypedVariables } from "../settings/layers.ts";
import type { Settings } from "../settings/settings.ts";
import { SANDBOX_NAME, sandboxNotice } from "../shell/sandbox.ts";
import { FORMAT } from "../store/format.ts";
import { examineStore, hasStore } from "../store/open.ts";
import { peek } from "../store/peek.ts";
import type { Origin, Origins } from "../store/records/origins.ts";
import type { SkillList } from "../views/api.ts";
import { wordOrigin, wordSomeLeftOut } from "../views/origins.ts";
import { type Base, findCheckout, resolveBase, withProject } from "../workspace/checkout.ts";
import type { Commit } from "../workspace/repository.ts";
import { chooseChecks } from "./checks.ts";
import type { Missing, Surroundings } from "./missing-programs.ts";
import { missingPrograms } from "./missing-programs.ts";
import { tryModel } from "./model-trial.ts";
import { describeRoute } from "./models.ts";
import { listSkills } from "./skills.ts";

interface Finding {
  name: string;
  status: "ok" | "warn" | "fail";
  text: string;
}

interface Diagnosis {
  /** False if any finding failed. */
  ok: boolean;
  findings: Finding[];
}

type Result = Omit<Finding, "name">;
type Examine = (name: string, test: () => Result | Promise<Result>) => Promise<void>;

const FORGE_PATIENCE_MS = 5000;
const MIB = 1024 ** 2;
const GIB = 1024 ** 3;

const ok = (text: string): Result => ({ status: "ok", text });
const warn = (text: string): Result => ({ status: "warn", text });
const fail = (text: string): Result => ({ status: "fail", text });

interface DoctorInput {
  cwd: string;
  env: Environment;
  given?: Partial<Settings>;
}

/** Tests what a run relies on. It creates nothing, and sends each model one short request. */
export async function doctor({ cwd, env, given = {} }: DoctorInput): Promise<Diagnosis> {
  const findings: Finding[] = [];
  const examine: Examine = async (name, test) => {
    try {
      findings.push({ name, ...(await test()) });
    } catch (error) {
      findings.push({ name, ...fail(messageOf(error)) });
    }
  };
  // If one of these fails, its own finding says why, and those that need it are left out.
  const checkout = findCheckout(cwd, env);
  const top = await checkout.catch(() => undefined);
  const loaded = loadSettings({ given, checkout: top ?? cwd, env, cwd });
  const settings = await loaded.catch(() => undefined);

  await examine("node", () => atLeast("Node", process.versions.node, "20.20"));
  await examine("git", async () => atLeast("git", await versionOf("git", env), "2.38"));
  await examine("bash", async () => ok(await versionOf("bash", env)));
  await examine("home", () => judgeHome(homeOf(env)));
  await examine("temp", () => judged(faultOfTempFolder(), tmpdir()));
  await examine("open files", () => judged(faultOfOpenFiles(), "some to spare"));
  await examine("store", () => judgeStore(env));
  await examine("repository", () => checkout.then(ok));
  await examine("settings", () => loaded.then(() => judgeVariables(env)));
  if (settings) await examine("sandbox", () => judgeSandbox(settings, env));
  if (settings) await examine("model", () => judgeModels(settings, env));
  if (settings) await examine("agents", () => judgeAgents(settings, env));
  const found = top && (await listSkills({ checkout: top, env }).catch(() => undefined));
  if (found && found.skills.length + found.broken.length > 0)
    await examine("skills", () => judgeSkills(found));
  if (settings && top) {
    await examine("forge", () => judgeForge(settings, top, env));
    const resolved = resolveBase(top, settings.from, env);
    await examine("base", () => resolved.then(judgeBase));
    const base = await resolved.catch(() => undefined);
    if (base) await examineCommands(examine, { checkout: top, env, settings }, base.commit);
  }
  return { ok: findings.every(({ status }) => status !== "fail"), findings };
}

async function examineCommands(examine: Examine, place: Surroundings, base: Commit): Promise<void> {
  const { checkout, env } = place;
  // A store that cannot be read has a finding of its own.
  const answers = (await peek(env, checkout).catch(() => undefined))?.checkout;
  const { origins } = await chooseChecks({ ...place, answers, base });
  await examine("setup", () => ok(origins.setup ? wordCommand(origins.setup) : "none (inferred)"));
  await examine("checks", () => judgeChecks(origins));
  await examine("programs", () =>
    withProject(checkout, base, env, (project) => missingPrograms(project, origins, place)).then(
      judgePrograms,
    ),
  );
}

async function versionOf(program: string, env: Environment): Promise<string> {
  try {
    const { stdout } = await promisify(execFile)(program, ["--version"], { env, timeout: 10_000 });
    return /\d+(\.\d+)+/.exec(stdout)?.[0] ?? "0";
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
    throw new Error(`${program} was not found on the PATH. Install it.`);
  }
}

function atLeast(program: string, version: string, least: string): Result {
  return version.localeCompare(least, "en", { numeric: true }) >= 0
    ? ok(version)
    : fail(`${version} is too old. Install ${program} ${least} or newer.`);
}

function judged(fault: string | undefined, otherwise: string): Result {
  return fault === undefined ? ok(otherwise) : fail(fault);
}

function judgeHome(home: string): Result {
  const fault = faultOfFolder(home);
  if (fault !== undefined) return fail(fault);
  const bytes = freeBytes(home);
  if (bytes === Infinity) return ok(home);
  if (bytes >= GIB) return ok(`${home}, with ${Math.floor(bytes / GIB)} GiB free`);
  return (bytes < 50 * MIB ? fail : warn)(
    `${home} has only ${Math.floor(bytes / MIB)} MiB free, and each workspace is a copy of the ` +
      "project. Run `muster gc`, or set MUSTER_HOME to a folder on another disk.",
  );
}

async function judgeStore(env: Environment): Promise<Result> {
  const file = storeFileOf(homeOf(env));
  if (!hasStore(env)) return ok("none yet: the first run makes it");
  await examineStore(env);
  return ok(`${env.MUSTER_DATABASE_URL ? "PostgreSQL" : file}, format ${FORMAT}`);
}

function judgeVariables(env: Environment): Result {
  const slips = mistypedVariables(env).map(
    ({ name, nearest }) => `${name} is not a setting, and is ignored. Did you mean ${nearest}?`,
  );
  return slips.length > 0 ? warn(slips.join(" ")) : ok("valid");
}

async function judgeSandbox(settings: Settings, env: Environment): Promise<Result> {
  if (settings.sandbox === "off")
    return warn("It is set to off, so commands can do all that you can.");
  const notice = await sandboxNotice(settings, env);
  return notice === undefined ? ok(SANDBOX_NAME) : warn(notice);
}

async function judgeModels(settings: Settings, env: Environment): Promise<Result> {
  if (!needsModel(settings)) return ok("none is needed, since other agents do the work");
  const model = settings.model ?? defaultModel(env);
  if (model === undefined) {
    return (installedAgents(env).length > 0 ? warn : fail)(
      `No model is chosen. Set one of ${DEFAULT_KEY_VARIABLES.join(", ")}, or name a model with --model.`,
    );
  }
  const names = new Set([model, settings.worker_model ?? model, settings.review_model ?? model]);
  const results = await Promise.all(
    [...names].map((name) => judgeModel(name, { ...settings, model }, env)),
  );
  const statuses = new Set(results.map(({ status }) => status));
  const worst = statuses.has("fail") ? fail : statuses.has("warn") ? warn : ok;
  return worst(results.map(({ text }) => text).join("\n"));
}

async function judgeModel(name: string, settings: Settings, env: Environment): Promise<Result> {
  try {
    const route = await describeRoute(name, settings, env);
    const model = await connectModel({ name, baseUrl: baseUrlFor(name, settings), env });
    const { status, text } = await tryModel(model);
    return { status, text: `${route}\n${text}` };
  } catch (error) {
    return fail(messageOf(error));
  }
}

function judgeAgents(settings: Settings, env: Environment): Result {
  for (const name of outsideAgentsOf(settings)) requireInstalled(name, env);
  const found = installedAgents(env);
  return found.length > 0
    ? ok(`${found.join(", ")} (on the PATH, and not started)`)
    : ok(`only the built-in one: none of ${PRESET_NAMES.join(", ")} was found`);
}

/** Only a run with `pr` needs a forge, so only that setting makes a fault here a failure. */
async function judgeForge(settings: Settings, checkout: string, env: Environment): Promise<Result> {
  const runner = { checkout, env, hurry: AbortSignal.timeout(FORGE_PATIENCE_MS) };
  let forge: string | undefined;
  try {
    forge = await wordForge(runner, settings);
    if (forge === undefined && !settings.pr) return ok("none, which only pull requests need");
    const login = await (await forgeOf(runner, settings)).requireLogin();
    return ok(`${forge}, where ${login ?? "the token"} may open pull requests`);
  } catch (error) {
    const text = [forge, messageOf(error)].filter(Boolean).join("\n");
    return settings.pr ? fail(text) : warn(`${text}\nOnly --pr, --issue and backlog need it.`);
  }
}

function judgeSkills({ skills, broken }: SkillList): Result {
  if (broken.length > 0) return warn(broken.map(({ fault }) => fault).join("\n"));
  return ok(`${skills.length} with the commands, which \`muster skills\` lists`);
}

function judgeBase({ commit, leftOut }: Base): Result {
  const short = commit.slice(0, 12);
  if (leftOut.length === 0) return ok(short);
  return warn(
    `${short}, which leaves out uncommitted changes to ${leftOut.length} ` +
      `${leftOut.length === 1 ? "path" : "paths"}. Commit them, or use --from working-tree.`,
  );
}

function judgeChecks({ checks, leftOut }: Origins): Result {
  const none =
    "None, so a run's work would be unchecked. Set check in muster.toml, or give --check.";
  const rest = wordSomeLeftOut(leftOut).map((line, at) =>
    at === 0 ? `Left out:\n  ${line}` : `  ${line}`,
  );
  return checks.length > 0
    ? ok([...checks.map(wordCommand), ...rest].join("\n"))
    : warn([none, ...rest].join("\n"));
}

function wordCommand(origin: Origin): string {
  const from = wordOrigin(origin);
  return `${origin.command || "none"}${from === undefined ? "" : ` (${from})`}`;
}

function judgePrograms(missing: Missing[]): Result {
  if (missing.length === 0) return ok("none that the setup or a check names is missing");
  const text = missing.map((each) => each.text).join("\n");
  return missing.some(({ isCertain }) => isCertain) ? fail(text) : warn(text);
}
