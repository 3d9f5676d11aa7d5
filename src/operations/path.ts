import * as z from "zod";
import { isRefusal, refuse } from "../errors.ts";
import { lastLines } from "../shell/output.ts";
import { branchOf, type Run } from "../store/records/run.ts";
import { ACTIVE_STAGES, filesOf, ROOT, type Task } from "../store/records/task.ts";
import { findEdits, openWorkspace } from "../supervisor/visit.ts";
import { paragraphs, someOf } from "../text.ts";
import type { Opening, Workspace } from "../views/api.ts";
import type { SetupResult } from "../workspace/repository.ts";
import { type Context, name, operation } from "./context.ts";
import { findTarget, standingTask, type Target, taskOf } from "./targets.ts";

export const path = operation(
  z.object({ task: name.optional() }),
  async (context, input, { onRebuild }: Opening = {}): Promise<Workspace> => {
    const { engine, signal } = context;
    const { run, task: found } = await findVisitable(context, input.task);
    const setup = await openWorkspace(engine, { run, task: found.id, signal, onRebuild });
    const workspace = (await engine.repository(run, signal)).copy(`work/${found.id}`);
    const task = await taskOf(context, run, found.id);
    const { port, base, shared } = filesOf(task);
    await workspace.resetGit(shared);
    return {
      run: run.id,
      task: task.id,
      path: workspace.directory,
      variables: { MUSTER_PORT: String(port), MUSTER_BASE: base },
      notices: [...wordSetup(setup), ...wordState(task)],
    };
  },
);

async function findVisitable(context: Context, name: string | undefined): Promise<Target> {
  const { run, task: named } = await findTarget(context, name);
  if (run.remote !== undefined) {
    refuse(
      `Run ${run.id} is served by a fleet, so its workspaces are on other machines. ` +
        `Once it is done, what you commit to ${branchOf(run)} joins the work at the next \`muster send\`.`,
    );
  }
  const task = named.id === ROOT ? await standingTask(context, run) : named;
  if (task.files === null && task.stage.kind !== "work")
    refuse(
      `Task ${task.id} has not started, so it has no workspace. See \`muster status ${run.id}\`.`,
    );
  return { run, task };
}

function wordSetup(setup: SetupResult | null): string[] {
  if (setup === null || setup.exit === 0) return [];
  const failure = `The setup failed here with exit code ${setup.exit}: ${setup.command}`;
  return [paragraphs(failure, lastLines(setup.output, 2000))];
}

function wordState(task: Task): string[] {
  const { run, id } = task;
  if (task.readOnly) return [`Task ${id} only reads, so what you edit here joins no work.`];
  const send = `\`muster send ${run}/${id} "..."\``;
  const joins = `What you edit here joins the work, and is checked, at the next ${send} or \`muster resume ${run}\`.`;
  if (!ACTIVE_STAGES.includes(task.stage.kind)) return [joins];
  return [
    joins,
    `Task ${id} has not ended, so its agent can change any file here, git's settings too. ` +
      `\`muster stop ${run}/${id}\` leaves the workspace to you.`,
  ];
}

/** For a person who reads or lands a done run: which of their edits are not part of it. */
export async function wordEdits({ engine, signal }: Context, run: Run): Promise<string[]> {
  const word = (edits: string): string =>
    `${edits} not part of the work yet. \`muster resume ${run.id}\` checks and adds them.`;
  try {
    const found = await findEdits(engine, run, signal);
    const paths = found.flatMap(({ paths, arePersons }) => (arePersons ? paths : []));
    return paths.length === 0 ? [] : [word(`Your edits to ${someOf(paths)} are`)];
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return [`${word("Your edits in its workspace are")} ${error.message}`];
  }
}
