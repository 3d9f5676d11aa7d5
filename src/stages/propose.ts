// Puts a run's work on its pull request. Each write looks first, so a crash repeats it safely.

import { currentWork } from "../agent/workspace.ts";
import type { TaskAccess } from "../effects.ts";
import { pullRequestBody, pullRequestTitle } from "../evidence/pull-request/body.ts";
import { statusOf } from "../evidence/pull-request/status.ts";
import { type CiResult, type Forge, ForgeTrouble, type PullRequest } from "../forge/forge.ts";
import { wordUnsaved } from "../rules/files.ts";
import { recordPullRequest } from "../rules/pull-request.ts";
import type { Landed } from "../store/records/run.ts";
import { branchOf, nothingLanded, refsOf, standingTaskId } from "../store/records/run.ts";
import { filesOf, hasPassed } from "../store/records/task.ts";
import { wordDroppedInProposal } from "../workspace/landing/history.ts";
import type { Commit } from "../workspace/repository.ts";

const OWN_STATUS = "muster";

/** Opens or updates the run's pull request, as a draft unless it is done. With no changes, none. */
export async function proposeRun(root: TaskAccess): Promise<Landed> {
  const { effects, run, settings, hurry } = root;
  const isDraft = !hasPassed(root.task);
  // The branch may hold the person's own commits too.
  const tip = await (await root.repository()).tipOf(`refs/heads/${branchOf(run)}`);
  const commit = isDraft ? await draftOf(root) : (tip ?? run.published);
  if (commit === null) return { ...nothingLanded(run), pr: null };
  const forge = await effects.forge(run, settings, hurry);
  const newest = await forge.findPullRequest(branchOf(run));
  const found = newest?.state === "open" ? newest : undefined;
  const { open, notices } = await proposeCommit(root, forge, { commit, isDraft, found });
  return { ...nothingLanded(run), pr: open.url, notices };
}

interface Proposing {
  commit: Commit;
  isDraft: boolean;
  /** The open one, if there is one. */
  found: PullRequest | undefined;
}

/** Pushes `commit`, opens or updates the pull request, and sets Muster's status. */
export async function proposeCommit(
  root: TaskAccess,
  forge: Forge,
  { commit, isDraft, found }: Proposing,
): Promise<{ open: PullRequest; notices: string[] }> {
  const { effects, run, instructions, hurry, task } = root;
  const branch = branchOf(run);
  // One that is followed takes in commits from the forge, which the person's branch may yet lack.
  const history = !run.pullRequest?.isFollowed && (await effects.checkout.historyOf(run, commit));
  const notices = history ? wordDroppedInProposal(history) : [];
  // By now the person may have another branch checked out.
  const from = run.baseBranch ?? instructions.settings.from;
  const push = { branch, commit, drafts: run.drafts ?? [], from, target: forge.gitRemote };
  const target = await effects.checkout.push(run, push, hurry);
  const tasks = await root.write((tx) => tx.allTasks());
  const proposal = {
    branch,
    base: found?.base ?? target,
    title: pullRequestTitle(run),
    body: pullRequestBody(run, instructions, tasks, !hasPassed(task), found),
    template: instructions.template,
    isDraft,
  };
  const open = found ?? (await forge.openPullRequest(proposal));
  if (open === found && (found.body !== proposal.body || found.isDraft !== isDraft))
    await forge.updatePullRequest(found, proposal);
  const news =
    found && run.pullRequest?.isFollowed
      ? `Pull request #${open.number} is at ${commit.slice(0, 7)}.`
      : `${isDraft ? "Draft pull" : "Pull"} request: ${open.url}`;
  await root.record((tx) => {
    recordPullRequest(tx.run, open, commit);
    for (const text of [...notices, news]) tx.log(null, { kind: "notice", text });
  });
  await setOwnStatus(root, forge, commit);
  return { open, notices };
}

/** It is green only on a commit whose tree has the receipt. */
export async function setOwnStatus(root: TaskAccess, forge: Forge, commit: Commit): Promise<void> {
  const { receipt } = root.task;
  const tree = await (await root.repository()).treeOf(commit);
  const status = statusOf(hasPassed(root.task) && receipt?.tree === tree ? receipt : null);
  await orNoticeIfRefused(root, "Muster's status was not set.", async () => {
    const own = (await forge.ciOf(commit)).find(({ name }) => name === OWN_STATUS);
    if (own?.state !== status.state || own.summary !== status.text)
      await forge.setStatus(commit, status);
  });
}

export async function ciWithoutOwn(forge: Forge, commit: Commit): Promise<CiResult[]> {
  return (await forge.ciOf(commit)).filter(({ name }) => name !== OWN_STATUS);
}

/** For a write that the run can do without. From a fork, for one, nobody may set a status. */
export async function orNoticeIfRefused(
  root: TaskAccess,
  words: string,
  write: () => Promise<void>,
): Promise<void> {
  try {
    await write();
  } catch (error) {
    if (!(error instanceof ForgeTrouble) || error.trouble !== "refused") throw error;
    await root.write((tx) => tx.log(null, { kind: "notice", text: `${words} ${error.message}` }));
  }
}

/** It is recorded before it is pushed, so that a later push may replace it whatever happens. */
async function draftOf(root: TaskAccess): Promise<Commit | null> {
  const { run } = root;
  const task = await root.write((tx) => tx.task(standingTaskId(tx.run)));
  const repository = await root.repository();
  const { tree, unsaved } = await currentWork(repository, task);
  if (unsaved !== undefined && unsaved !== filesOf(task).unsaved)
    await root.write((tx) => tx.log(null, { kind: "notice", text: wordUnsaved(unsaved) }));
  if (tree === (await repository.treeOf(run.base))) return null;
  const commit = await repository.commit(
    tree,
    [filesOf(task).line],
    `Unchecked work on: ${run.title}`,
  );
  await repository.publish(`${refsOf(run)}/draft`, commit);
  await root.write((tx) => {
    tx.run.drafts = [...(tx.run.drafts ?? []), commit];
  });
  return commit;
}
