// `verify` judges anyone's change with the code that judges a run's. That code works on a stored task,
// so it is given one, in a store of its own that is thrown away.

import { mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, posix } from "node:path";
import * as z from "zod";
import type { TaskAccess } from "../effects.ts";
import { MusterError } from "../errors.ts";
import { protectedChanges } from "../evidence/change/changed-files.ts";
import { examine, type ForReview } from "../evidence/examine.ts";
import { receiptOf, withAccepted } from "../evidence/receipt.ts";
import { defaultModel } from "../model/providers.ts";
import { readDefinitions } from "../project/definition-files.ts";
import { addRoot } from "../rules/plan.ts";
import { describeWait } from "../rules/waits.ts";
import { loadSettings } from "../settings/layers.ts";
import { OpenShells } from "../shell/open-shells.ts";
import { sandboxNotice } from "../shell/sandbox.ts";
import { benchOf } from "../stages/bench.ts";
import { withoutLease } from "../stages/deliver.ts";
import { beginReview } from "../stages/review.ts";
import { openStore } from "../store/open.ts";
import { originsOf } from "../store/records/origins.ts";
import type { Finding, FindingKind, Verdict } from "../store/records/receipt.ts";
import { unaccepted } from "../store/records/receipt.ts";
import type { Instructions, Run } from "../store/records/run.ts";
import { newInstructions, newRun } from "../store/records/run.ts";
import type { Candidate, Evidence } from "../store/records/task.ts";
import { agentOf, endingOf, ROOT } from "../store/records/task.ts";
import { advance } from "../supervisor/advance.ts";
import type { Engine } from "../supervisor/lease.ts";
import { createEngine } from "../supervisor/lease.ts";
import { firstLine, someOf } from "../text.ts";
import type { FollowingChecks, Verification } from "../views/api.ts";
import { backgroundEnded } from "../workspace/background.ts";
import { resolveChange } from "../workspace/checkout.ts";
import { removeEvenIfReadOnly } from "../workspace/disk.ts";
import { chooseChecks } from "./checks.ts";
import type { Context } from "./context.ts";
import { givenSettings, name, operation, written } from "./context.ts";
import { requireModels } from "./models.ts";
import { houseRulesOf } from "./rules.ts";
import { tellingWhile } from "./under-way.ts";

const input = z.object({
  ref: name.default("working-tree"),
  base: name.optional(),
  accept: z.array(z.string()).default([]),
  review: z.boolean().default(false),
  ask: written("ask").optional(),
  settings: givenSettings,
});

type Input = z.infer<typeof input>;

export const verify = operation(
  input,
  async (context, given, following: FollowingChecks = {}): Promise<Verification> => {
    if (given.review !== (given.ask !== undefined)) {
      throw new MusterError(
        "input",
        "--review and --ask go together: the reviewer judges the change by what was asked.",
      );
    }
    const checkout = await context.checkout();
    const { branch, ...candidate } = await resolveChange(checkout, given, context.env);
    const instructions = await instructionsFor(context, given, candidate);
    const notice = await sandboxNotice(instructions.settings, context.env);
    const start = {
      checkout,
      title: firstLine(instructions.ask),
      base: candidate.onto,
      baseBranch: branch,
      createdAt: context.engine.clock.now(),
    };
    // Not in `MUSTER_HOME`, whose usual path has a folder with a dot: some tests take that for hidden.
    const folder = await realpath(await mkdtemp(join(tmpdir(), "muster-verify-")));
    const run = { ...newRun({ ...start, id: basename(folder) }), folder };
    return inScratchStore(context, run, async (engine) => {
      await engine.store.create(run, instructions, async (tx) => {
        if (notice !== undefined) tx.log(null, { kind: "notice", text: notice });
        await addRoot(tx, []);
      });
      const root = await withoutLease(engine, run.id, { signal: context.signal });
      return tellingWhile(root, 0, following, () => judge(engine, root, candidate, given));
    });
  },
);

/** The checks are inferred from the base, so that a change cannot choose its own. */
async function instructionsFor(
  context: Context,
  given: Input,
  { commit, onto }: Candidate,
): Promise<Instructions> {
  const { env, cwd, engine } = context;
  const checkout = await context.checkout();
  const loaded = await loadSettings({ given: given.settings, checkout, env, cwd });
  const answers = await engine.store.read((reader) => reader.findCheckout(checkout));
  const chosen = await chooseChecks({
    checkout,
    env,
    settings: loaded,
    answers,
    base: onto,
    otherwise: commit,
  });
  const model = given.settings.model ?? context.ownModel ?? loaded.model ?? defaultModel(env);
  const instructions = newInstructions({
    ...chosen,
    ask: given.ask ?? `Verify ${given.ref}`,
    settings: {
      ...loaded,
      ...chosen.settings,
      model,
      unattended: true,
      approve_plan: false,
      tries: undefined,
      try_model: undefined,
      try_agent: undefined,
      remote: undefined,
      agent: given.review ? loaded.agent : undefined,
    },
    ...(given.review ? (await houseRulesOf(context, checkout)).rules : { houseRules: "" }),
    definitions: given.review ? (await readDefinitions({ checkout, env, model })).definitions : [],
  });
  if (given.review) await requireModels(context, instructions);
  return instructions;
}

async function inScratchStore<T>(
  { engine, env }: Context,
  run: Run,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const folder = engine.folderOf(run);
  const store = await openStore({
    ...env,
    MUSTER_HOME: join(folder, "store"),
    MUSTER_DATABASE_URL: undefined,
  });
  const openShells = new OpenShells(engine.channel);
  try {
    return await work(createEngine({ ...engine, store, openShells }));
  } finally {
    await openShells.closeAll();
    await store.close();
    await backgroundEnded();
    await removeEvenIfReadOnly(folder);
  }
}

async function judge(
  engine: Engine,
  root: TaskAccess,
  candidate: Candidate,
  { accept, review }: Input,
): Promise<Verification> {
  const repository = await root.repository();
  const changes = await repository.changes(candidate.onto, candidate.commit);
  const { red, rewritten, hasProgress, forReview, ...found } = await examine(
    benchOf(root, repository),
    candidate,
    changes,
  );
  // What would send a run's work back is here a finding, since there is no worker to tell.
  const faults = (kind: FindingKind, paths: string[], text: string): Finding[] =>
    paths.map((path) => ({ kind, path, text, acceptedBy: null }));
  const findings = [
    ...found.findings,
    ...faults(
      "check-rewrites",
      rewritten,
      "The checks change this file as they run, so they did not pass on it as it is.",
    ),
    ...faults(
      "protected",
      protectedChanges(changes, root.settings.protect),
      "This path is protected.",
    ),
  ];
  const idle = accept.filter(
    (path) => !findings.some((each) => each.path === posix.normalize(path)),
  );
  const notes = [
    ...(changes.length === 0 ? ["Nothing differs from the base."] : []),
    ...(idle.length > 0
      ? [
          `There is no finding to accept on ${someOf(idle)}. A path starts from the top of the repository.`,
        ]
      : []),
    ...found.notes,
  ];
  let evidence: Evidence = withAccepted(
    { ...found, findings, notes, holds: null },
    accept,
    "person",
  );
  const verdict =
    review && red.length === 0
      ? await getVerdict(engine, root, candidate, evidence, forReview)
      : undefined;
  if (verdict?.result === "holds")
    evidence = {
      ...withAccepted(evidence, verdict.acceptedChanges, "reviewer"),
      holds: verdict.reason,
    };
  else if (verdict)
    evidence = {
      ...evidence,
      notes: [`The review ended as ${verdict.result}: ${verdict.reason}`, ...notes],
    };
  const sandboxed = await root.write((_, task) => !task.unsandboxed);
  const receipt = receiptOf(evidence, {
    tree: await repository.treeOf(candidate.commit),
    waived: root.instructions.waived,
    sandboxed,
  });
  const isQuestioned = unaccepted(receipt).length > 0 || (review && receipt.verdict === null);
  return {
    status: red.length > 0 ? "fails" : isQuestioned ? "questioned" : "holds",
    base: candidate.onto,
    receipt,
    origins: originsOf(root.instructions),
  };
}

/** Takes the review's steps up to its verdict, and not the one that would act on it. */
async function getVerdict(
  engine: Engine,
  root: TaskAccess,
  ...review: [Candidate, Evidence, ForReview]
): Promise<Verdict> {
  const { run, signal } = root;
  await beginReview(root, ...review);
  for (;;) {
    await advance(engine, { run: run.id, task: ROOT, signal });
    signal.throwIfAborted();
    const { task, decisions, now } = await root.write(async (tx, task) => ({
      task,
      now: tx.now,
      decisions: await tx.openDecisions({ run: run.id }),
    }));
    const { verdict } = agentOf(task, "reviewer");
    if (verdict !== null) return verdict;
    const obstacle =
      endingOf(task)?.text ??
      decisions[0]?.text ??
      (task.wakeAt === null && task.waiting
        ? `It needs ${describeWait(task.waiting)}.`
        : undefined);
    if (obstacle !== undefined)
      throw new MusterError("failed", `The review could not be finished. ${obstacle}`);
    await engine.clock.sleep(Math.max(0, (task.wakeAt ?? now) - now), signal);
  }
}
