import type { CommandResult } from "../shell/shell.ts";
import type { Survey } from "./brought.ts";
import { listFilesToCopy } from "./copied-files.ts";
import { throwIfDiskIsFull } from "./disk.ts";
import type { SetupRequest, SetupResult, Tree } from "./repository.ts";
import type { RunGit } from "./run-git.ts";
import { restoreResult, saveResult } from "./setup-cache.ts";
import { setupKey } from "./setup-key.ts";

export interface SetupPlan {
  tree: Tree;
  command: string | undefined;
  /** The checkout's files to copy. */
  files: string[];
}

export interface SetupJob {
  plan: SetupPlan;
  directory: string;
  run(command: string): Promise<CommandResult>;
  /** What has been brought so far. */
  look(): Promise<Survey>;
}

export async function planSetup(run: RunGit, request: SetupRequest): Promise<SetupPlan> {
  const { tree } = request;
  const [command, files] = await Promise.all([
    request.command?.trim() ?? run.known.inferredSetupOf(tree),
    listFilesToCopy(run.checkout, request.copy),
  ]);
  return { tree, command, files };
}

export async function runSetup(
  run: RunGit,
  job: SetupJob,
): Promise<{ result: SetupResult | null; found: Survey }> {
  const { plan, directory } = job;
  const { command } = plan;
  if (!command) return { result: null, found: await job.look() };
  const key = await setupKey(run, plan.tree, command, plan.files);
  if (await restoreResult(run.cacheDirectory, key, directory)) {
    return { result: null, found: await job.look() };
  }
  const result = await job.run(command);
  if (result.exit !== 0) throwIfDiskIsFull(result.output, directory);
  const found = await job.look();
  const folders = movableFolders(found, plan.files);
  if (result.exit === 0 && result.ending === "exited" && folders.length > 0) {
    await saveResult(run.cacheDirectory, key, directory, folders);
  }
  return { result: { ...result, command }, found };
}

/** The `node_modules` folders that setup made, if they are all that it made. */
function movableFolders({ untracked, touched }: Survey, copied: readonly string[]): string[] {
  const wasCopied = new Set(copied);
  // Husky's hooks and yarn's own notes are of no use to a later copy.
  const dispensable = /^(\.husky\/_\/|\.yarn\/install-state\.gz$)/;
  const made = untracked.filter((path) => !wasCopied.has(path) && !dispensable.test(path));
  const movable = made.every((path) => /(^|\/)node_modules\/$/.test(path));
  return movable && touched.length === 0 ? made.map((path) => path.slice(0, -1)) : [];
}
