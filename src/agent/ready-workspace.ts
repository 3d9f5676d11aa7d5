import type { Lease } from "../effects.ts";
import type { Call } from "../policy/ruling.ts";
import {
  fillWorkspace,
  fillWorkspaceFromLine,
  loseWorkspace,
  outdateSetup,
  outdateWorkspace,
  recordSetup,
  reuseWorkspace,
  saveWorkspace,
  startFromLine,
  takeInEdits,
} from "../rules/files.ts";
import { post } from "../rules/inbox.ts";
import { askAboutSetup, parkForSetup } from "../rules/setup.ts";
import { topLineOf } from "../store/records/run.ts";
import type { Task } from "../store/records/task.ts";
import { doesWholeAsk, filesOf, onlyLooks } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { fenced, paragraphs, tail } from "../text.ts";
import type { Commit, SetupResult } from "../workspace/repository.ts";
import type { WorkingCopy } from "../workspace/working-copy.ts";
import type { Step } from "./conversation.ts";
import {
  commitWork,
  followBranch,
  noteConflicts,
  SIDES,
  trySnapshot,
  workingCopyOf,
} from "./workspace.ts";

const REBUILT =
  "Ignored files and background jobs from before are gone. Look at the files before you rely on " +
  "what you remember of them.";

const REUSED =
  "Ignored files and background jobs from before may be gone. Look at the files before you rely on " +
  "what you remember of them.";

/**
 * A new worker's workspace before it is made, if no setup can fail there. Its brief can then be
 * written, and its model called, while `readyWorkspace` writes the files.
 */
export async function foreseeWorkspace(lease: Lease): Promise<WorkingCopy | undefined> {
  await findStart(lease);
  const { workspace, snapshot, shared, line } = filesOf(lease.task);
  const isPlain = snapshot === line && shared === line && lease.task.visit === undefined;
  if (workspace !== "absent" || !isPlain) return undefined;
  const copy = await workingCopyOf(lease, "work");
  const setup = lease.settings.read_only ? null : await copy.foreseeSetup(line);
  if (setup === undefined) return undefined;
  if (setup !== null) await lease.write((_, task) => recordSetup(task, setup, false));
  return copy;
}

async function findStart(lease: Lease): Promise<void> {
  if (lease.task.files === null) await lease.write(startFromLine);
  if (filesOf(lease.task).workspace === "absent") await startFromBranch(lease);
}

/**
 * Brings the workspace to what the store says of it, and sets it up. Undefined if the task has been
 * parked instead, for a person to settle its setup.
 */
export async function readyWorkspace(lease: Lease): Promise<WorkingCopy | undefined> {
  // Its conversation may begin meanwhile, and must not be told that its first workspace is a new one.
  const isRebuilt = lease.task.worker.conversations > 0;
  await findStart(lease);
  const copy = await workingCopyOf(lease, "work");
  if (lease.task.visit !== undefined && (await copy.files.exists())) await keepEdits(lease, copy);
  const { workspace, snapshot, setupIsDue } = filesOf(lease.task);
  if (workspace === "absent" || !(await copy.files.exists()))
    return (await build(lease, copy, isRebuilt)) ? copy : undefined;
  if (setupIsDue && !lease.settings.read_only)
    return (await repair(lease, copy)) ? copy : undefined;
  if (workspace === "stale") {
    await copy.files.setFiles(snapshot);
    await lease.write((_, task) => fillWorkspace(task));
  }
  return copy;
}

/** Before a workspace that a person has is given newer files, their edits are merged into those. */
async function keepEdits(lease: Lease, copy: WorkingCopy): Promise<void> {
  if (filesOf(lease.task).workspace === "absent") {
    await lease.write((tx, task) => {
      reuseWorkspace(task);
      return tellWorker(tx, task, `The person has had your workspace open. ${REUSED}`);
    });
  }
  const { workspace, snapshot } = filesOf(lease.task);
  if (workspace !== "stale" || lease.task.readOnly) return;
  const { from, to } = await copy.files.edits();
  if (from === to) return;
  const { tree, conflicts } = await (await lease.repository()).merge(from, to, snapshot, SIDES);
  const merged = await commitWork(lease, tree);
  await lease.write(async (tx, task) => {
    takeInEdits(task, merged);
    if (conflicts.length === 0) return;
    const cause = "What the person edited by hand conflicts with newer work.";
    await post(tx, task, { kind: "notice", text: noteConflicts(tx, task, conflicts, cause) });
  });
}

/** A reopened run goes on from its branch's tip, with whatever the person has added to it. */
async function startFromBranch(lease: Lease): Promise<void> {
  await followBranch(lease);
  const { line: top } = topLineOf(lease.run, lease.task);
  if (!doesWholeAsk(lease.task) || filesOf(lease.task).base === top) return;
  await lease.write(async (tx, task) => {
    const { base, line, snapshot } = filesOf(task);
    if (line === base && snapshot === base) await startFromLine(tx, task);
  });
}

async function build(lease: Lease, copy: WorkingCopy, isRebuilt: boolean): Promise<boolean> {
  const mayBuild = await lease.write(async (tx, task) => {
    loseWorkspace(task);
    return !(await parkForSetup(tx, task));
  });
  if (!mayBuild) return false;
  const { snapshot, shared, line, setupIsDue = false } = filesOf(lease.task);
  // With no work of its own to merge, it starts with all that its children have landed.
  const startsAtLine = snapshot === shared;
  const tree = startsAtLine ? line : snapshot;
  if (lease.settings.read_only) return buildForQuestion(lease, copy, { tree, isRebuilt });
  const setup = await copy.build(shared, tree);
  return lease.write(async (tx, task) => {
    // What agents have changed may be what broke the setup, and is theirs to mend.
    const isPersons = setupIsDue || tree === topLineOf(tx.run, task).line;
    if (!(await takeSetup(tx, task, setup, { isPersons, wasDue: setupIsDue }))) return false;
    if (startsAtLine) fillWorkspaceFromLine(task, line);
    else fillWorkspace(task);
    const text = `Your workspace was rebuilt from saved work, at ${copy.directory}. ${REBUILT}`;
    if (isRebuilt) await tellWorker(tx, task, text);
    return true;
  });
}

/** Most questions are answered by reading, so the setup is left for a command that needs it. */
async function buildForQuestion(
  lease: Lease,
  copy: WorkingCopy,
  { tree, isRebuilt }: { tree: Commit; isRebuilt: boolean },
): Promise<true> {
  await copy.create(tree);
  await lease.write(async (tx, task) => {
    recordSetup(task, null, false);
    outdateSetup(task);
    fillWorkspace(task);
    const text = `Your copy was made afresh, at ${copy.directory}. What your commands left in it is gone.`;
    if (isRebuilt) await tellWorker(tx, task, text);
  });
  return true;
}

/** Runs a question's setup first, if it is still due and this call may need it. */
export async function setUpFor({ command }: Call, step: Step): Promise<"ready" | "failed"> {
  if (command === undefined || !isSetupPutOff(step.lease) || onlyLooks(step.lease.task))
    return "ready";
  const { looksOnly } = await import("../policy/judge-command.ts");
  return looksOnly(command, step.copy.directory) ? "ready" : finishSetup(step);
}

/** Runs the setup that a question has put off. Only the agent is told of a failure. */
export async function finishSetup({ lease, copy }: Step): Promise<"ready" | "failed"> {
  if (!isSetupPutOff(lease)) return "ready";
  await lease.write((_, task) => {
    task.worker.attempt.activity = {
      kind: "tool",
      name: "setup",
      text: "setting up its workspace",
    };
  });
  const { snapshot, setup: earlier } = filesOf(lease.task);
  const setup = await (earlier ? copy.repair(snapshot) : copy.setUp(snapshot));
  await lease.write((tx, task) => takeSetup(tx, task, setup, { isPersons: false, wasDue: true }));
  return setup === null || setup.exit === 0 ? "ready" : "failed";
}

function isSetupPutOff({ settings, task }: Lease): boolean {
  return Boolean(settings.read_only && filesOf(task).setupIsDue);
}

/** The work is saved first, so that nothing which a setup leaves half done is taken for it. */
async function repair(lease: Lease, copy: WorkingCopy): Promise<boolean> {
  if (await lease.write(parkForSetup)) return false;
  const saving = await trySnapshot(lease);
  await lease.write((tx, task) => {
    saveWorkspace(tx, task, saving);
    if (saving.unsaved === undefined) outdateWorkspace(task);
  });
  // The worker must mend that first, and the setup stays due.
  if (saving.unsaved !== undefined) return true;
  await copy.files.setFiles(saving.snapshot);
  const setup = await copy.repair(saving.snapshot);
  return lease.write(async (tx, task) => {
    if (!(await takeSetup(tx, task, setup, { isPersons: true, wasDue: true }))) return false;
    fillWorkspace(task);
    if (setup?.exit === 0)
      await tellWorker(
        tx,
        task,
        `The person changed the setup, and it has run in your workspace: ${setup.command}`,
      );
    return true;
  });
}

/** False if it failed, and a person is asked. */
async function takeSetup(
  tx: Transaction,
  task: Task,
  setup: SetupResult | null,
  { isPersons, wasDue }: { isPersons: boolean; wasDue: boolean },
): Promise<boolean> {
  if (setup !== null && !setup.isCached)
    tx.log(task, { kind: "setup", command: setup.command, exit: setup.exit, ms: setup.ms });
  if (setup !== null && setup.exit !== 0) {
    // A person gave another while this one ran, so the next step tries that.
    if (filesOf(task).setupIsDue && !wasDue) return false;
    if (isPersons && (await askAboutSetup(tx, task, setup))) return false;
    const effect = tx.settings.read_only
      ? "commands may lack what it installs"
      : "the checks need it";
    const text = paragraphs(
      `Setup failed in your workspace with exit code ${setup.exit}, and ${effect}: ${setup.command}`,
      fenced(tail(setup.output, 4000)),
    );
    await post(tx, task, { kind: "notice", text });
  }
  recordSetup(task, setup, wasDue);
  return true;
}

/** One that has not begun will read of it in its brief. */
async function tellWorker(tx: Transaction, task: Task, text: string): Promise<void> {
  if (task.worker.conversations > 0) await post(tx, task, { kind: "notice", text });
}
