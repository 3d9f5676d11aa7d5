import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { type CheckoutFacts, identityVariables, readCheckoutFacts } from "./checkout-facts.ts";
import { placeFolder, replaceFile, statOf, withTempPath } from "./disk.ts";
import { Git } from "./git.ts";
import { writeGitDirectory } from "./git-directory.ts";
import { KnownObjects } from "./known-objects.ts";
import { Trash } from "./trash.ts";

export interface RunRepositoryOptions {
  /** The run's own folder. */
  directory: string;
  checkout: string;
  /** Holds setup's results, for all runs. */
  cacheDirectory: string;
  env: Environment;
}

/** A run's git directory, and the person's repository behind it. */
export interface RunGit {
  directory: string;
  gitDirectory: string;
  cacheDirectory: string;
  env: Environment;
  /** Runs in `gitDirectory`, and reads no config but the one there. */
  git: Git;
  known: KnownObjects;
  trash: Trash;
  checkout: Git;
  facts: CheckoutFacts;
}

export async function openRunGit(options: RunRepositoryOptions): Promise<RunGit> {
  const { cacheDirectory, env } = options;
  const directory = resolve(options.directory);
  const gitDirectory = join(directory, "git");
  const checkout = Git.at(options.checkout, env);
  const facts = await readCheckoutFacts(checkout, env);

  if (!(await statOf(gitDirectory))) await createGitDirectory(directory, facts);
  else if (facts.shallow) await replaceFile(join(gitDirectory, "shallow"), facts.shallow);

  const git = Git.at(gitDirectory, env).with({
    ...identityVariables(facts.identity),
    GIT_DIR: gitDirectory,
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_CONFIG_NOSYSTEM: "1",
    GIT_CONFIG_COUNT: undefined,
    GIT_CONFIG_PARAMETERS: undefined,
  });
  const known = new KnownObjects(git);
  const trash = new Trash(join(directory, "trash"), env);
  return { directory, gitDirectory, cacheDirectory, env, git, known, trash, checkout, facts };
}

async function createGitDirectory(directory: string, facts: CheckoutFacts): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await withTempPath(directory, async (temp) => {
    writeGitDirectory(temp, {
      objectFormat: facts.objectFormat,
      borrows: [join(facts.commonDirectory, "objects")],
      shallow: facts.shallow,
      durable: true,
      config: {
        ...facts.config,
        "core.bare": "true",
        "core.excludesFile": "/dev/null",
        "core.attributesFile": "/dev/null",
        "checkout.workers": "0",
        "checkout.thresholdForParallelism": "2000",
      },
    });
    await placeFolder(temp, join(directory, "git"));
  });
}
