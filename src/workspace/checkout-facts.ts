import { join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import { readIfPresent } from "./disk.ts";
import type { Git } from "./git.ts";
import type { GitConfig } from "./git-directory.ts";
import { mapConfig } from "./git-directory.ts";

interface Identity {
  name: string;
  email: string;
}

interface Storage {
  /** The git directory that all worktrees of the repository share. */
  commonDirectory: string;
  objectFormat: string;
  shallow: string | undefined;
}

/** What a run takes over from the person's repository. */
export interface CheckoutFacts extends Storage {
  directory: string;
  identity: Identity;
  /** The person's own ignore rules, a character to a byte. */
  excludes: string;
  /** Their `info/attributes`, likewise. */
  attributes: string;
  /** All of their settings, of which only a few may apply to copies. */
  config: GitConfig;
}

export async function readConfig(git: Git): Promise<GitConfig> {
  const entries = (await git.fields(["config", "-z", "--list"])).map((entry) => {
    const [name, ...lines] = entry.split("\n");
    // A name that stands alone means true.
    return [name, lines.length === 0 ? "true" : lines.join("\n")];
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
  const { directory } = git;
  const [storage, config] = await Promise.all([readStorage(git), readConfig(git)]);
  const [attributes = "", ...excludes] = await Promise.all(
    [
      join(storage.commonDirectory, "info/attributes"),
      resolve(directory, globalFile(config["core.excludesfile"], "ignore", env)),
      join(storage.commonDirectory, "info/exclude"),
    ].map((file) => readIfPresent(file, "latin1")),
  );
  return {
    ...storage,
    directory,
    identity: identityOf(config, env),
    // Git skips a byte-order mark only at the start of a file, and these two become one.
    excludes: excludes.map((rules = "") => `${rules.replace(/^\xef\xbb\xbf/, "")}\n`).join(""),
    attributes,
    config,
  };
}

/** The person's settings for line ends, and their file of attributes for all repositories. */
export function conversionsOf({ config, directory }: CheckoutFacts, env: Environment): GitConfig {
  const attributes = globalFile(config["core.attributesfile"], "attributes", env);
  return {
    ...mapConfig(config, ({ section, key }, value) =>
      section === "core" && (key === "autocrlf" || key === "eol") ? value : undefined,
    ),
    "core.attributesFile": resolve(directory, attributes),
  };
}

function globalFile(configured: string | undefined, name: string, env: Environment): string {
  const path = configured || join(env.XDG_CONFIG_HOME || "~/.config", "git", name);
  return path.replace(/^~(?=\/)/, () => env.HOME ?? "");
}
