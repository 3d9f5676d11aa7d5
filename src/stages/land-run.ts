// Lands a done run on the person's branch, for `muster land` and for the `deliver` stage.

import { join } from "node:path";
import { checksOf } from "../agent/prompts/worker.ts";
import { writeSquashMessage } from "../agent/squash-message.ts";
import { endLeftovers, workingCopyOf } from "../agent/workspace.ts";
import type { TaskAccess } from "../effects.ts";
import { refuse } from "../errors.ts";
import type { Checking } from "../evidence/checks.ts";
import { checkCleanCopy } from "../evidence/checks.ts";
import type { Landed, Run } from "../store/records/run.ts";
import { branchOf, nothingLanded } from "../store/records/run.ts";
import { paragraphs, someOf } from "../text.ts";
import type { Landing, ReadyLanding } from "../workspace/land.ts";
import { checkingIn, faultInRecheck } from "./bench.ts";

/** A landing as one commit of the person's own. With no message, one is written. */
interface Squash {
  message?: string;
}

interface Manner {
  squash?: Squash;
  /** The branch that the person was told it would change. Any other is refused. */
  onto?: string;
}

/** Merges a done run into the person's current branch. Only a tree that passed the checks lands. */
export async function landRun(root: TaskAccess, manner: Manner = {}): Promise<Landed> {
  const { effects, run, signal } = root;
  if (run.published === null) return nothingLanded(run);
  return effects.checkout.whileLanding(run, signal, () => checkAndLand(root, manner));
}

export function planLandingOf(
  { effects, run }: TaskAccess,
  { isSquash }: { isSquash: boolean },
): Promise<Landing> {
  return effects.checkout.planLanding(run, {
    message: `Merge ${branchOf(run)}: ${run.title}`,
    isSquash,
    updateFor: (onto) => updateCommand(run, onto),
  });
}

async function checkAndLand(root: TaskAccess, { squash, onto: meant }: Manner): Promise<Landed> {
  const { effects, run, instructions, task } = root;
  const planned = await planLandingOf(root, { isSquash: squash !== undefined });
  const { onto } = planned;
  if (meant !== undefined && meant !== onto)
    refuse(`The checkout is now on ${onto}, and not on ${meant}. Nothing was changed.`);
  if (planned.kind === "already-landed") {
    // The person merged it themselves, or a crash came before the record.
    await root.record((tx) => {
      tx.run.landedOn ??= onto;
    });
    return nothingLanded(run);
  }
  const landing: FinalLanding = squash ? await squashed(root, planned, squash) : planned;
  const { commit, message, notices } = landing;
  const tree = await (await root.repository()).treeOf(commit);
  const rechecked =
    (tree !== task.receipt?.tree && checksOf(task, instructions).length > 0) || hasNewChecks(root);
  if (rechecked) await requirePass(root, landing);
  root.signal.throwIfAborted();
  await effects.checkout.applyLanding(run, landing);
  await root.record((tx) => {
    tx.run.landedOn = onto;
    for (const text of notices) tx.log(null, { kind: "notice", text });
    if (message !== undefined)
      tx.log(null, { kind: "notice", text: `Committed as yours:\n${message}` });
    tx.log(null, { kind: "landed", onto, commit });
  });
  const later = squash ? await effects.checkout.afterOwnCommit(run) : [];
  for (const text of later) await root.record((tx) => tx.log(null, { kind: "notice", text }));
  const landed = { run: run.id, commit, onto, rechecked, pr: run.pr };
  return { ...landed, message, notices: [...notices, ...later] };
}

/** A try that was passed over keeps its receipt when the run's checks change. */
function hasNewChecks({ task, instructions }: TaskAccess): boolean {
  const passed = task.receipt?.checks.map(({ command }) => command) ?? [];
  return checksOf(task, instructions).some((command) => !passed.includes(command));
}

/** An update follows only the branch that the run started from. */
function updateCommand({ id, baseBranch, remote }: Run, onto: string): string | undefined {
  const follows = remote === undefined && (baseBranch === undefined || baseBranch === onto);
  return follows ? `muster update ${id}` : undefined;
}

interface FinalLanding extends ReadyLanding {
  /** These two are for a squash: its message, and the files that the person's hooks changed in it. */
  message?: string;
  rewritten?: string[];
}

/** The landing, with a commit of the person's own in place of the planned one. */
async function squashed(
  root: TaskAccess,
  planned: ReadyLanding,
  squash: Squash,
): Promise<FinalLanding> {
  const { effects, run } = root;
  const repository = await root.repository();
  const written =
    squash.message === undefined
      ? await writeSquashMessage(root, planned)
      : { message: squash.message, notices: [] };
  const { commit, message } = await effects.checkout.commitAsPerson(run, {
    tree: await repository.treeOf(planned.commit),
    parent: planned.head,
    message: written.message,
    tip: planned.tip,
    folder: join(effects.folderOf(run), "check", "run.commit"),
    signal: root.signal,
  });
  const rewritten = (await repository.changes(planned.commit, commit)).map(({ path }) => path);
  const notices = [...planned.notices, ...written.notices];
  if (rewritten.length > 0) notices.push(`Your hooks changed ${someOf(rewritten)} in the commit.`);
  return { ...planned, commit, message, rewritten, notices };
}

async function requirePass(root: TaskAccess, landing: FinalLanding): Promise<void> {
  const { run } = root;
  const { commit, head, notices } = landing;
  await endLeftovers(root, "landing");
  const copy = await workingCopyOf(root, "landing");
  const checking: Checking = {
    ...(await checkingIn(root, copy, "candidate")),
    onSetup: ({ command, exit, ms }) =>
      root.write((tx) => void tx.log(null, { kind: "setup", command, exit, ms, tree: "landing" })),
    onResult: (result) =>
      root.write((tx) => void tx.log(null, { kind: "check", tree: "candidate", ...result })),
  };
  const round = await checkCleanCopy(checking, commit).finally(() =>
    copy.closeShell().then(() => copy.files.discard()),
  );
  const fault = await faultInRecheck(
    checking.repository,
    round,
    { commit, onto: head },
    root.task.receipt?.waivedTests ?? [],
  );
  if (fault === undefined) return;
  const cause = `${wordCause(root, landing)} Nothing was changed.`;
  refuse(paragraphs(cause, ...notices, fault, wayOut(run, landing)));
}

function wordCause(root: TaskAccess, { rewritten = [] }: FinalLanding): string {
  if (rewritten.length > 0) return "The commit fails the checks as your hooks left it.";
  if (hasNewChecks(root))
    return "The checks have changed since this work passed, and it fails them.";
  return "A branch has moved since the run was checked, and the merge fails the checks.";
}

function wayOut(run: Run, { onto, head, leavesOut, rewritten = [] }: FinalLanding): string {
  const send = `ask for a fix with \`muster send ${run.id}/root "..."\``;
  const update = head === run.base ? undefined : updateCommand(run, onto);
  if (leavesOut) {
    const other = update ? `have the agent do without it: \`${update}\`` : "start a new run";
    return `The work may need what was left out. Put that back on your branch, or ${other}.`;
  }
  if (update)
    return `Run \`${update}\` to bring the run up to ${onto}, and have the agent mend it.`;
  if (head === run.base || rewritten.length > 0) return `To go on, ${send}.`;
  return `Merge your branch into ${branchOf(run)}, then ${send}.`;
}
