import { join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { readIfPresent } from "./disk.ts";
import type { Git } from "./git.ts";
import type { GitConfig } from "./git-directory.ts";

export interface Identity {
  name: string;
  email: string;
}

export interface Storage {
  /** The git directory that all worktrees of the repository share. */
  commonDirectory: string;
  objectFormat: string;
  shallow: string | undefined;
}

/** What a run takes over from the person's repository. */
export interface CheckoutFacts extends Storage {
  identity: Identity;
  /** The person's own ignore rules, a character to a byte. */
  excludes: string;
  /** The only settings of theirs that apply to copies. */
  config: GitConfig;
}

export async function readConfig(git: Git): Promise<GitConfig> {
  const entries = (await git.fields(["config", "-z", "--list"])).map((entry) => {
    const [name, ...lines] = entry.split("\n");
    return [name, lines.join("\n")];
  });
  return Object.fromEntries(entries);
}

export function identityOf(config: GitConfig, env: Environment): Identity {
  return {
    name: env.GIT_AUTHOR_NAME || config["author.name"] || config["user.name"] || "Muster",
    email:
      env.GIT_AUTHOR_EMAIL ||
      config["author.email"] ||
      config["user.email"] ||
      env.EMAIL ||
      "muster@localhost",
  };
}

export function identityVariables({ name, email }: Identity): Environment {
  return {
    GIT_AUTHOR_NAME: name,
    GIT_AUTHOR_EMAIL: email,
    GIT_COMMITTER_NAME: name,
    GIT_COMMITTER_EMAIL: email,
  };
}

export async function readStorage(git: Git): Promise<Storage> {
  const answer = await git.text(["rev-parse", "--show-object-format", "--git-common-dir"]);
  const [objectFormat = "sha1", ...pathLines] = answer.split("\n");
  const commonDirectory = resolve(git.directory, pathLines.join("\n"));
  const shallow = await readIfPresent(join(commonDirectory, "shallow"), "utf8");
  return { commonDirectory, objectFormat, shallow };
}

export async function readCheckoutFacts(git: Git, env: Environment): Promise<CheckoutFacts> {
  const [storage, config] = await Promise.all([readStorage(git), readConfig(git)]);
  const excludeFiles = [
    resolve(git.directory, globalExcludesFile(config, env)),
    join(storage.commonDirectory, "info/exclude"),
  ];
  const excludes = await Promise.all(excludeFiles.map((file) => readIfPresent(file, "latin1")));
  return {
    ...storage,
    identity: identityOf(config, env),
    // Git skips a byte-order mark only at the start of a file, and these two become one.
    excludes: excludes.map((rules = "") => `${rules.replace(/^\xef\xbb\xbf/, "")}\n`).join(""),
    config: lfsConfig(config, storage.commonDirectory),
  };
}

function globalExcludesFile(config: GitConfig, env: Environment): string {
  const configHome = env.XDG_CONFIG_HOME || "~/.config";
  const path = config["core.excludesfile"] || join(configHome, "git/ignore");
  return path.replace(/^~(?=\/)/, () => env.HOME ?? "");
}

/** Other filters are left out: they would run in a copy, on commands that it could supply. */
function lfsConfig(config: GitConfig, commonDirectory: string): GitConfig {
  const filter = Object.entries(config).filter(([name]) => name.startsWith("filter.lfs."));
  if (filter.length === 0) return {};
  return {
    ...Object.fromEntries(filter),
    "lfs.storage": resolve(commonDirectory, config["lfs.storage"] ?? "lfs"),
    "lfs.skipDownloadErrors": "true",
  };
}
