// Makes a commit as the person's `git commit` would: with their identity, hooks and signing.
//
// Hooks rewrite files, stash edits and get killed, so they do not run in the checkout. They run in a
// folder that has the files to be committed, and links to the checkout's git directory and to what it
// ignores, such as `node_modules`. No ref moves here: the commit then lands as any other does.

import { existsSync } from "node:fs";
import { mkdir, mkdtemp, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import type { Environment } from "../../environment.ts";
import { refuse } from "../../errors.ts";
import { endProcessesWith, markerName } from "../../shell/marked-processes.ts";
import { ends, paragraphs } from "../../text.ts";
import { removeAll } from "../disk.ts";
import { type Git, withoutRedirects } from "../git.ts";
import { type Finished, launch } from "../launcher.ts";
import type { Commit, Tree } from "../repository.ts";
import { landedTrailer } from "./history.ts";
import { hooksFolder, skippedHooks } from "./hooks.ts";
import { openSite, type Site } from "./site.ts";

export interface OwnCommit {
  tree: Tree;
  parent: Commit;
  message: string;
  /** The commit of the run's branch whose changes it has. */
  tip: Commit;
  /** Where the hooks may run. Whatever is there is removed. */
  folder: string;
  /** Ends a hook that is running. */
  signal: AbortSignal;
}

export interface Committed {
  commit: Commit;
  /** As the hooks left it, less Muster's trailer. */
  message: string;
}

type Draft = Pick<OwnCommit, "tree" | "message">;

const BEFORE_COMMIT = ["pre-commit", "prepare-commit-msg", "commit-msg"];
const RUN_HOOK = ["hook", "run", "--ignore-missing"];
const MOST_OUTPUT = 20_000;

/** The commit's tree is not the given one if a hook has staged changes. */
export async function commitAsPerson(
  checkout: string,
  env: Environment,
  request: OwnCommit,
): Promise<Committed> {
  const site = await openSite(checkout, env);
  const author = await authorOf(site.git);
  const message = await site.git.text(
    ["interpret-trailers", "--no-divider", "--trailer", landedTrailer(request.tip)],
    { input: `${await tidied(site.git, request.message)}\n` },
  );
  const hooks = await skippedHooks(checkout, env);
  const draft = hooks.some((name) => BEFORE_COMMIT.includes(name))
    ? await throughHooks(site, author, { ...request, message })
    : { tree: request.tree, message };
  const commit = await writeCommit(site, draft, request.parent);
  return { commit, message: withoutMark(draft.message, request.tip) };
}

/** Runs `post-commit`, whose failure undoes nothing. Gives what it printed, if it failed. */
export async function afterOwnCommit(checkout: string, env: Environment): Promise<string[]> {
  const result = await runHook(checkout, env, [...RUN_HOOK, "post-commit"]);
  if (result.exit === 0) return [];
  return [paragraphs("The commit stands, but your post-commit hook failed.", outputOf(result))];
}

/**
 * With git that lacks Muster's settings and locale, which hooks would inherit. The output goes to a
 * file, since a job that a hook leaves in the background would hold a pipe open.
 */
async function runHook(
  directory: string,
  env: Environment,
  gitArgs: readonly string[],
  variables?: Environment,
): Promise<Finished> {
  const folder = await mkdtemp(join(tmpdir(), "muster-hook-"));
  const output = join(folder, "output");
  const args = ["-c", 'exec git "$@" >"$0" 2>&1', output, ...gitArgs];
  try {
    const job = { program: "/bin/sh", args, directory, variables };
    return { ...(await launch(withoutRedirects(env), job)), stdout: await readFile(output) };
  } finally {
    await removeAll(folder);
  }
}

/** As the variables that git gives to hooks. */
async function authorOf(git: Git): Promise<Environment> {
  const result = await git.attempt(["var", "GIT_AUTHOR_IDENT"]);
  const [, name, email] = /^(.*) <(.*)> /.exec(result.stdout.toString()) ?? [];
  if (name === undefined)
    refuse(paragraphs("Git does not know who you are. Nothing was changed.", outputOf(result)));
  return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email };
}

function withoutMark(message: string, tip: Commit): string {
  return message.replace(`\n${landedTrailer(tip)}`, "").trimEnd();
}

function tidied(git: Git, message: string): Promise<string> {
  return git.text(["stripspace"], { input: message.replaceAll("\0", "") });
}

async function throughHooks(site: Site, author: Environment, request: OwnCommit): Promise<Draft> {
  const { folder, tree, signal } = request;
  const marker = markerName(folder);
  const endHooks = (): Promise<void> => endProcessesWith(`${marker}=`);
  // A landing that was killed may have left a hook running.
  if (existsSync(folder)) await endHooks();
  await removeAll(folder);
  const top = join(folder, "files");
  const messageFile = join(folder, "COMMIT_EDITMSG");
  const variables = { GIT_INDEX_FILE: join(folder, "index"), GIT_WORK_TREE: top, [marker]: "hook" };
  const git = site.git.with(variables, top);
  // The hooks are those of the checkout, whatever the run has done to their files.
  const command = ["-c", `core.hooksPath=${await hooksFolder(site)}`, ...RUN_HOOK];
  const run = async (name: string, ...args: string[]): Promise<void> => {
    signal.throwIfAborted();
    const result = await runHook(top, site.env, [...command, name, "--", ...args], {
      ...variables,
      ...author,
      GIT_EDITOR: ":",
    });
    signal.throwIfAborted();
    if (result.exit !== 0)
      refuse(wordRefusal(name, result, withoutMark(request.message, request.tip)));
  };
  signal.addEventListener("abort", endHooks);
  try {
    await mkdir(top, { recursive: true });
    await symlink(site.gitDirectory, join(top, ".git"));
    await git.bytes(["read-tree", "--reset", "-u", tree]);
    await linkIgnored(site, top);
    await writeFile(messageFile, `${request.message}\n`);
    await run("pre-commit");
    await run("prepare-commit-msg", messageFile, "message");
    await run("commit-msg", messageFile);
    return {
      tree: (await git.text(["write-tree", "--missing-ok"])) as Tree,
      message: await tidied(git, await readFile(messageFile, "utf8")),
    };
  } finally {
    signal.removeEventListener("abort", endHooks);
    await removeAll(folder);
  }
}

/** A rule such as `node_modules/` does not match a link, so a folder is made and its entries linked. */
async function linkIgnored({ git, top: checkout }: Site, top: string): Promise<void> {
  const flags = ["-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  for (const path of await git.fields(["ls-files", ...flags])) {
    if (!existsSync(join(checkout, path)) || existsSync(join(top, path))) continue;
    const names = path.endsWith("/") ? await readdir(join(checkout, path)) : [""];
    for (const entry of names.map((name) => join(path, name))) {
      await mkdir(dirname(join(top, entry)), { recursive: true });
      await symlink(join(checkout, entry), join(top, entry));
    }
  }
}

function wordRefusal(hook: string, result: Finished, message: string): string {
  return paragraphs(
    `Your ${hook} hook refused the commit. Nothing was changed.`,
    outputOf(result),
    hook === "pre-commit"
      ? "Ask for a fix with `muster send`, then land again. To hold runs to the hook, give its command with --check."
      : `Give another message with -m. This one was:\n\n${message}`,
  );
}

async function writeCommit(
  { git, top, env }: Site,
  { tree, message }: Draft,
  parent: Commit,
): Promise<Commit> {
  if (message === "") refuse("Your hooks left the commit's message empty. Nothing was changed.");
  // Unlike `git commit`, `commit-tree` does not read this setting.
  const signs = await git.text(["config", "--type=bool", "--default=false", "commit.gpgSign"]);
  const args = ["commit-tree", tree, "-p", parent, ...(signs === "true" ? ["-S"] : [])];
  // A signing program, like a hook, must not inherit Muster's settings and locale.
  const job = { program: "git", args, directory: top, input: `${message}\n` };
  const result = await launch(withoutRedirects(env), job);
  if (result.exit === 0) return result.stdout.toString().trim() as Commit;
  return refuse(
    paragraphs(
      `Git could not ${signs === "true" ? "sign" : "make"} the commit. Nothing was changed. Mend the cause, then land again.`,
      outputOf(result),
    ),
  );
}

function outputOf({ stdout, stderr }: Finished): string {
  return ends(`${stdout}${stderr}`.trimEnd(), MOST_OUTPUT);
}
