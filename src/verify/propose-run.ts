import { currentWork } from "../engine/current-work.ts";
import type { Engine } from "../engine/engine.ts";
import { isRefusal } from "../errors.ts";
import { branchOf, type Run, refsOf } from "../records/run.ts";
import { filesOf, type Task } from "../records/task.ts";
import type { Commit } from "../workspace/repository.ts";
import { pullRequestBody } from "./pull-request-body.ts";

/**
 * Opens or updates the run's pull request, as a draft unless it is done. Null if it has no changes.
 */
export async function proposeRun(engine: Engine, id: string): Promise<string | null> {
  const { run, terms, tasks } = await engine.store.write(id, async (tx) => ({
    run: tx.run,
    terms: tx.terms,
    tasks: await tx.allTasks(),
  }));
  const root = tasks[0] as Task;
  const isDraft = !("ending" in root.stage && root.stage.ending.status === "done");
  const repository = await engine.repository(run);
  // The branch may hold the person's own commits too.
  const tip = await repository.tipOf(`refs/heads/${branchOf(run)}`);
  const commit = isDraft ? await draftOf(engine, run, root) : (tip ?? run.published);
  if (commit === null) return null;
  const url = await engine.lander.propose({
    checkout: run.checkout,
    branch: branchOf(run),
    commit,
    drafts: run.drafts ?? [],
    from: terms.settings.from,
    title: run.title,
    body: pullRequestBody(run, terms, tasks, isDraft),
    isDraft,
  });
  await engine.store.write(id, (tx) => {
    tx.run.pr = url;
    tx.log(null, { kind: "notice", text: `${isDraft ? "Draft pull" : "Pull"} request: ${url}` });
  });
  return url;
}

/** For a run that asked for a pull request, or has one. A failure is a notice, not the run's. */
export async function proposeIfWanted(engine: Engine, id: string): Promise<void> {
  if (!(await engine.store.write(id, (tx) => tx.terms.settings.pr || tx.run.pr !== null))) return;
  try {
    await proposeRun(engine, id);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    const text = `The pull request is not up to date. ${error.message}\nTry again with \`muster land ${id} --pr\`.`;
    await engine.store.write(id, (tx) => tx.log(null, { kind: "notice", text }));
  }
}

/** It is recorded before it is pushed, so that a later push may replace it whatever happens. */
async function draftOf(engine: Engine, run: Run, root: Task): Promise<Commit | null> {
  const repository = await engine.repository(run);
  const files = filesOf(root);
  const tree = await currentWork(repository, root, files);
  if (tree === (await repository.treeOf(run.base))) return null;
  const commit = await repository.commit(tree, [files.line], `Unchecked work on: ${run.title}`);
  await repository.publish(`${refsOf(run)}/draft`, commit);
  await engine.store.write(run.id, (tx) => {
    tx.run.drafts = [...(tx.run.drafts ?? []), commit];
  });
  return commit;
}
