import { randomInt } from "node:crypto";
import * as z from "zod";
import { MusterError } from "../errors.ts";
import { requirePullRequests } from "../forge/forges.ts";
import { faultOfTempFolder, throwFault } from "../machine-faults.ts";
import { defaultModel } from "../model/providers.ts";
import { readDefinitions } from "../project/definition-files.ts";
import { definitionsOf } from "../project/definitions.ts";
import { findTemplate } from "../project/pull-request-template.ts";
import { attach, type NewAttachment } from "../rules/attachments.ts";
import { claimIssue } from "../rules/backlog.ts";
import { addRoot, specsOfTries } from "../rules/plan.ts";
import { requireFollowingFits } from "../settings/following.ts";
import { SETTINGS_FILE } from "../settings/home.ts";
import { loadSettings } from "../settings/layers.ts";
import { modelsOfTries, requireTriesFit, withReviewerOfTries } from "../settings/tries.ts";
import { sandboxNotice } from "../shell/sandbox.ts";
import { originsOf } from "../store/records/origins.ts";
import {
  type Instructions,
  type Membership,
  newInstructions,
  newRun,
  type Run,
  type RunIssue,
  refsOf,
} from "../store/records/run.ts";
import { ROOT, type TaskSpec } from "../store/records/task.ts";
import { firstLine, paragraphs, someOf } from "../text.ts";
import type { Preview } from "../views/api.ts";
import { addressesOf } from "../views/run-view.ts";
import type { RunView } from "../views/views.ts";
import { type Base, resolveBase, tipsOf, withProject } from "../workspace/checkout.ts";
import { readWorktreeInclude } from "../workspace/worktree-include.ts";
import { attachables, readAttachments } from "./attached-files.ts";
import { chooseChecks } from "./checks.ts";
import { type Context, detach, givenSettings, operation, written } from "./context.ts";
import { gatewaysFor, requireAgents, requireModels } from "./models.ts";
import { readPlanFile } from "./plan-file.ts";
import { houseRulesOf } from "./rules.ts";
import { skillsForRun } from "./skills.ts";
import { viewOf } from "./targets.ts";

/** No letter that reads as a digit, and no vowel, so that an id is never a word. */
const ID_CHARACTERS = "23456789bcdfghjkmnpqrstvwxz";
const BRANCH_IN_THE_WAY =
  "Git cannot make branches under muster/ beside the branch muster. Rename it: `git branch -m muster NAME`.";

const input = z.object({
  ask: written("ask").optional(),
  issue: z.union([z.number(), z.string()], { error: "Give a number, or an address." }).optional(),
  attach: attachables,
  settings: givenSettings,
});

interface Draft {
  checkout: string;
  title: string;
  issue: RunIssue | undefined;
  base: Base;
  instructions: Instructions;
  plan: TaskSpec[];
  attached: NewAttachment[];
  notices: string[];
}

export const preview = operation(input, async (context, given): Promise<Preview> => {
  const drafted = await draft(context, given);
  const { title, instructions, plan, notices } = drafted;
  const origins = originsOf(instructions);
  const tasks = [...plan, ...specsOfTries(instructions)].map(({ id, title, after = [] }) => ({
    id,
    parent: ROOT,
    title,
    after,
  }));
  // A plan or a settings file can be tried where there is no key.
  const more = await requireMeans(context, drafted).catch((error: unknown) => {
    if (!(error instanceof MusterError)) throw error;
    return [`A real start would be refused. ${error.message}`];
  });
  return {
    settings: { ...instructions.settings, setup: origins.setup?.command },
    addresses: addressesOf(instructions),
    origins,
    tasks: [{ id: ROOT, parent: null, title, after: [] }, ...tasks],
    notices: [...notices, ...more],
  };
});

export const start = operation(
  input.extend({ detach }),
  async (context, given): Promise<RunView> => {
    const [drafted, id] = await Promise.all([draft(context, given), unusedId(context)]);
    drafted.notices.push(...(await requireMeans(context, drafted)));
    await launch(context, drafted, { id, detach: given.detach });
    return viewOf(context, id);
  },
);

interface Launching {
  id: string;
  detach: boolean;
  /** With these two it rejects with `Outrun`, and stores nothing, if it would be one run too many. */
  backlog?: Membership;
  maxRuns?: number;
}

/** Stores the run, and sees to it that it is served. */
export async function launch(
  context: Context,
  { checkout, title, issue, base, instructions, plan, attached, notices }: Draft,
  { id, detach, backlog, maxRuns }: Launching,
): Promise<Run> {
  const { engine, supervisors } = context;
  const { remote } = instructions.settings;
  const run = newRun({
    id,
    checkout,
    title,
    issue,
    backlog,
    ...(instructions.settings.read_only && { isQuestion: true }),
    base: base.commit,
    baseBranch: base.branch,
    createdAt: engine.clock.now(),
  });
  if (remote === undefined)
    await (await engine.repository(run, context.signal)).publish(`${refsOf(run)}/base`, run.base);
  else
    notices.push(...(await (await import("./remote-runs.ts")).startRemote(context, run, remote)));
  await supervisors.afterChange(run, { detach }, () =>
    engine.store.create(run, instructions, async (tx) => {
      await claimIssue(tx, maxRuns);
      tx.log(null, { kind: "run-started" });
      for (const text of notices) tx.log(null, { kind: "notice", text });
      await attach(tx, ROOT, attached);
      await addRoot(tx, plan);
    }),
  );
  return run;
}

/** Refuses a run that this machine lacks the means for. Gives what it will do without. */
export async function requireMeans(
  context: Context,
  { checkout, instructions, plan }: Draft,
): Promise<string[]> {
  const { env } = context;
  const { pr, mcp_config } = instructions.settings;
  await requireModels(context, instructions, plan);
  if (instructions.settings.remote === undefined) throwFault(faultOfTempFolder());
  if (pr)
    await requirePullRequests({ checkout, env, hurry: context.signal }, instructions.settings);
  if (mcp_config) await (await import("../mcp/config.ts")).readMcpConfig(mcp_config);
  const notice = await sandboxNotice(instructions.settings, env);
  return notice === undefined ? [] : [notice];
}

/** `fetched` takes the place of the commit that the setting `from` names in the checkout. */
export async function draft(
  context: Context,
  given: z.infer<typeof input>,
  fetched?: Base,
): Promise<Draft> {
  const { env, cwd } = context;
  if (given.ask === undefined && given.issue === undefined)
    throw new MusterError("input", "Give an ASK that says what you want, or name an issue.");
  const attached = await readAttachments(given.attach, cwd);
  const checkout = await context.checkout();
  const settings = await loadSettings({ given: given.settings, checkout, env, cwd });
  if (settings.approve_plan && settings.unattended) {
    const text =
      "--approve-plan waits for a person, and --unattended says that there is none. Leave one out.";
    throw new MusterError("input", text);
  }
  requireTriesFit(settings);
  requireFollowingFits(settings, given.settings);
  const model =
    given.settings.model ??
    context.ownModel ??
    settings.model ??
    modelsOfTries(settings)[0] ??
    defaultModel(env);
  const [base, house, { definitions, skipped, notices: defined }] = await Promise.all([
    fetched ?? resolveBase(checkout, settings.from, env),
    houseRulesOf(context, checkout),
    readDefinitions({ checkout, env, model }),
    // Each workspace reads it again, but a fault in it should start nothing.
    readWorktreeInclude(checkout),
  ]);
  const agents = [...definitionsOf({ definitions }), ...skipped].map(({ name }) => name);
  const plan = settings.plan === undefined ? [] : await readPlanFile(settings.plan, agents);
  const { agent, review_agent, try_agent = [] } = settings;
  const named = new Set([agent, review_agent, ...try_agent, ...plan.map(({ agent }) => agent)]);
  const needed = skipped.find(({ name }) => named.has(name));
  if (needed !== undefined) throw new MusterError("input", needed.fault);
  requireAgents({ settings, definitions });
  const isRemote = settings.remote !== undefined;
  const expanded = await skillsForRun({ checkout, env, base, isRemote }, given.ask ?? "");
  const taken =
    given.issue === undefined
      ? undefined
      : await (await import("./issue.ts")).takeIssue(context, given.issue, { settings, attached });
  const answers = await context.engine.store.read((reader) => reader.findCheckout(checkout));
  const chosen = await chooseChecks({ checkout, env, settings, answers, base: base.commit });
  // Any run may end as a pull request, by `muster land --pr`.
  const form = await withProject(checkout, base.commit, env, findTemplate);
  const instructions = newInstructions({
    ...chosen,
    ask: taken ? paragraphs(expanded.text, taken.ask) : expanded.text,
    skills: expanded.skills,
    settings: withReviewerOfTries({ ...settings, ...chosen.settings, model }),
    template: form.template,
    ...house.rules,
    definitions,
  });
  instructions.gateways = gatewaysFor(context, instructions);
  const notices = [
    ...house.notices,
    ...expanded.notices,
    ...(taken?.notices ?? []),
    ...defined.map(({ text }) => text),
    ...skipped.map(({ fault }) => `${fault} The run goes on without it.`),
  ];
  if (settings.pr && form.notice) notices.push(form.notice);
  // The settings file is read from the checkout, committed or not.
  const leftOut = base.leftOut.filter((path) => path !== SETTINGS_FILE);
  if (leftOut.length > 0) notices.push(wordLeftOut(leftOut));
  attached.push(...(taken?.images ?? []));
  const title = taken?.issue.title ?? firstLine(instructions.ask);
  return { checkout, title, issue: taken?.issue, base, instructions, plan, attached, notices };
}

/** The repository may hold the refs of runs that another store made. */
export async function unusedId(context: Context): Promise<string> {
  for (let tries = 0; ; tries++) {
    const pick = (): string => ID_CHARACTERS.charAt(randomInt(ID_CHARACTERS.length));
    const id = Array.from({ length: 4 + Math.floor(tries / 3) }, pick).join("");
    // An id such as 2345 would be taken for a number.
    if (!/[a-z]/.test(id)) continue;
    const refs = [`${refsOf({ id })}/base`, "refs/heads/muster"];
    const [taken, inTheWay] = await tipsOf(await context.checkout(), refs, context.env);
    if (inTheWay) throw new MusterError("input", BRANCH_IN_THE_WAY);
    if (!taken && !(await context.engine.store.read((reader) => reader.findRun(id)))) return id;
  }
}

function wordLeftOut(paths: readonly string[]): string {
  return `Uncommitted changes are left out: ${someOf(paths)}. --from working-tree takes them in.`;
}
