import type { Engine } from "../engine/engine.ts";
import { closeShellIn, ownerOf, type Place } from "../engine/places.ts";
import { MusterError } from "../errors.ts";
import { checksOf } from "../plan/brief.ts";
import { branchOf, type Run, type Terms } from "../records/run.ts";
import { filesOf, type Task } from "../records/task.ts";
import { paragraphs } from "../text.ts";
import type { Landed } from "../views/api.ts";
import type { Commit } from "../workspace/repository.ts";
import { checkCleanCopy, failuresIn, wordFailures } from "./checks.ts";

export interface DoneRun {
  run: Run;
  terms: Terms;
  root: Task;
}

/** Merges a done run into the person's current branch. Only a tree that passed the checks lands. */
export async function landRun(engine: Engine, done: DoneRun, signal: AbortSignal): Promise<Landed> {
  const { run, terms, root } = done;
  const nothing = { run: run.id, commit: null, onto: null, rechecked: false, pr: run.pr };
  if (run.published === null) return nothing;
  const landing = await engine.lander.plan(run, `Merge ${branchOf(run)}: ${run.title}`);
  const { onto } = landing;
  if (landing.kind === "already-landed") {
    // The person merged it themselves, or a crash came before the record.
    await engine.store.write(run.id, (tx) => {
      tx.run.landedOn ??= onto;
    });
    return nothing;
  }
  const { commit } = landing;
  const tree = await (await engine.repository(run)).treeOf(commit);
  const rechecked = tree !== root.receipt?.tree && checksOf(root, terms).length > 0;
  if (rechecked) await requirePass(engine, done, commit, signal);
  await engine.lander.apply(run, landing);
  await engine.store.write(run.id, (tx) => {
    tx.run.landedOn = onto;
    tx.log(null, { kind: "landed", onto, commit });
  });
  return { run: run.id, commit, onto, rechecked, pr: run.pr };
}

async function requirePass(
  engine: Engine,
  done: DoneRun,
  commit: Commit,
  signal: AbortSignal,
): Promise<void> {
  const { run, terms, root } = done;
  const repository = await engine.repository(run);
  // No task's id holds a dot.
  const user = "run.landing";
  const copy = repository.copy(`check/${user}`);
  const place: Place = {
    engine,
    run,
    terms,
    repository,
    copy,
    user,
    signal,
    base: run.base,
    port: filesOf(root).port,
  };
  await (await engine.shells(run, terms.settings, engine.folderOf(run))).endLeftovers(
    ownerOf(engine, run, user),
  );
  const results = await checkCleanCopy(
    {
      place,
      commands: checksOf(root, terms),
      onResult: (result) =>
        engine.store.write(
          run.id,
          (tx) => void tx.log(null, { kind: "check", tree: "candidate", ...result }),
        ),
    },
    commit,
  ).finally(() => closeShellIn(place).then(() => copy.discard()));
  if (failuresIn(results).length === 0) return;
  throw new MusterError(
    "refused",
    paragraphs(
      "A branch has moved since the run was checked, and the merge fails the checks. Nothing was changed.",
      wordFailures(results),
      `Merge your branch into ${branchOf(run)}, then ask for a fix with \`muster send ${run.id}/root "..."\`.`,
    ),
  );
}
