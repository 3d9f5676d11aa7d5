// What a run or a task changed: as one patch, or for the board, file by file.

import * as z from "zod";
import { currentWork, SIDES } from "../agent/workspace.ts";
import { wordUnsaved } from "../rules/files.ts";
import { type Run, standingTaskId, topLineOf } from "../store/records/run.ts";
import { doesWholeAsk, hasLanded, hasPassed, type Task } from "../store/records/task.ts";
import type { Diff } from "../views/api.ts";
import type { Changes, FilePatch, Scope } from "../views/board-views.ts";
import { wordHistory } from "../workspace/landing/history.ts";
import type { Range, RunRepository, Treeish } from "../workspace/repository.ts";
import { type Context, name, operation, range } from "./context.ts";
import { wordEdits } from "./path.ts";
import { wordNoChanges } from "./question.ts";
import { findRun, findTarget, standingTask } from "./targets.ts";

const MOST_FILES = 5000;
const MAX_FILE_PATCH_BYTES = 1_000_000;
const COLUMNS = 80;

export const diff = operation(
  z.object({
    target: name.optional(),
    stat: z.boolean().default(false),
    columns: z.int().min(20).max(10_000).default(COLUMNS),
  }),
  async (context, input): Promise<Diff> => {
    const { repository, whole, notice } = await findWork(context, input.target);
    const { from, to } = whole;
    const [bytes, size, stat] = await Promise.all([
      repository.patch(from, to),
      repository.diffSize(from, to),
      input.stat ? repository.diffStat(from, to, input.columns) : undefined,
    ]);
    return { patch: new TextDecoder().decode(bytes), bytes, size, stat, notice };
  },
);

/** A scope that the task does not have gives all of its changes. */
export const changes = operation(
  z.object({ task: name, scope: z.enum(["all", "since-comments", "earlier"]).default("all") }),
  async (context, input): Promise<Changes> => {
    const work = await findWork(context, input.task);
    const { repository, whole, notice } = work;
    const ranges = rangesOf(work);
    const scope = input.scope in ranges ? input.scope : "all";
    const { from, to } = (await ranges[scope]?.()) ?? whole;
    const [{ files }, found] = await Promise.all([
      repository.diffStat(from, to, COLUMNS),
      repository.changes(from, to),
    ]);
    const kinds = new Map(found.map(({ path, kind }) => [path, kind]));
    const total = (side: "added" | "removed"): number =>
      files.reduce((sum, file) => sum + (file[side] ?? 0), 0);
    return {
      scope,
      scopes: Object.keys(ranges) as Scope[],
      range: { from, to },
      whole: scope === "earlier" ? { from, to } : whole,
      files: files.slice(0, MOST_FILES).map((file) => ({
        ...file,
        kind: file.from === undefined ? (kinds.get(file.path) ?? "changed") : "renamed",
      })),
      size: { files: files.length, added: total("added"), removed: total("removed") },
      notice,
    };
  },
);

export const filePatch = operation(
  range.extend({ run: name, path: z.string().min(1), oldPath: z.string().optional() }),
  async (context, { run, from, to, path, oldPath }): Promise<FilePatch> => {
    const repository = await repositoryOf(context, await findRun(context, run));
    const maxBytes = MAX_FILE_PATCH_BYTES;
    const read = (lines: number): Promise<Uint8Array> =>
      repository.patch(from, to, { paths: [path, oldPath || path], context: lines, maxBytes });
    const whole = await read(maxBytes);
    const bytes = whole.length <= maxBytes ? whole : await read(3);
    const isCut = bytes.length > maxBytes;
    const end = isCut ? bytes.lastIndexOf(10, maxBytes) + 1 : undefined;
    const parts = new TextDecoder().decode(bytes.subarray(0, end)).split(/(?<=\n)(?=diff --git )/);
    const own = ownParts(parts, Boolean(oldPath));
    return { patch: own.join(""), isCut: isCut && own.at(-1) === parts.at(-1) };
  },
);

/**
 * Where a folder has taken a file's place, or a file a folder's, git also prints the folder's files,
 * after that one. A file that became a link has two parts, with one heading.
 */
function ownParts(parts: readonly string[], isRenamed: boolean): string[] {
  const own = isRenamed ? parts.find((part) => part.includes("\nrename from ")) : parts[0];
  const heading = own?.slice(0, own.indexOf("\n") + 1) ?? "";
  return parts.filter((part) => part.startsWith(heading));
}

interface Work {
  run: Run;
  task: Task;
  repository: RunRepository;
  whole: Range;
  notice: string | undefined;
}

async function findWork(context: Context, target: string | undefined): Promise<Work> {
  const { run, task: named } = await findTarget(context, target);
  const task = named.parent === null ? await standingTask(context, run) : named;
  const repository = await repositoryOf(context, run);
  const { unsaved, ...whole } = await rangeOf(repository, run, task);
  const notices = [
    unsaved ? wordUnsaved(unsaved) : await wordLanding(context, run, task),
    ...(hasLanded(task) ? await wordEdits(context, run) : []),
  ];
  return { run, task, repository, whole, notice: notices.filter(Boolean).join("\n") || undefined };
}

async function repositoryOf(context: Context, run: Run): Promise<RunRepository> {
  if (!run.remote?.isCleared) return context.engine.repository(run, context.signal);
  return (await (await import("./remote-runs.ts")).broughtIn(context, run)).repository();
}

function rangesOf(work: Work): Partial<Record<Scope, () => Promise<Range>>> {
  const { run, task, repository, whole } = work;
  const { commentedOn, passedEarlier } = task;
  const { published } = run;
  const hasEarlier = task.id === standingTaskId(run) && !hasPassed(task) && published !== null;
  return {
    all: async () => whole,
    ...(commentedOn && {
      "since-comments": async () => ({
        from: await onBase(repository, commentedOn, whole.from),
        to: whole.to,
      }),
    }),
    ...(hasEarlier && {
      earlier: async () => ({ from: passedEarlier?.base ?? run.base, to: published }),
    }),
  };
}

/** What an update has brought in since the comments is no change of the agent's. */
async function onBase(repository: RunRepository, seen: Range, base: Treeish): Promise<Treeish> {
  if (seen.from === base) return seen.to;
  return (await repository.merge(seen.from, seen.to, base, SIDES)).tree;
}

/** A run's diff is from its base, so it does not show how that differs from the person's branch. */
async function wordLanding(context: Context, run: Run, task: Task): Promise<string | undefined> {
  if (run.isQuestion) return wordNoChanges(run);
  if (task.id !== standingTaskId(run) || run.published === null) return undefined;
  // A fleet's run may have started on another machine.
  if (run.remote !== undefined) return undefined;
  const history = await context.engine.checkout.historyOf(run, run.published);
  return (history && wordHistory(history).join("\n")) || undefined;
}

/** What a task landed, or else its files as they now stand. */
async function rangeOf(
  repository: RunRepository,
  run: Run,
  task: Task,
): Promise<Range & { unsaved?: string }> {
  if (run.isQuestion) return { from: run.base, to: run.base };
  const { files, landing } = task;
  const { base, line } = topLineOf(run, task);
  const isWhole = doesWholeAsk(task);
  if (isWhole && hasPassed(task)) return { from: base, to: line };
  if (files === null || hasLanded(task))
    return { from: landing?.onto ?? base, to: landing?.commit ?? base };
  const { tree, unsaved } = await currentWork(repository, task);
  return { from: isWhole ? base : files.base, to: tree, unsaved };
}
