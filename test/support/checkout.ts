import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { NO_INSTANCE_LOGIN } from "./no-credentials.ts";
import { tempFolder } from "./temp.ts";

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = resolve(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

/** A person's repository with one commit, an empty home, and an environment that holds no key. */
export function makeCheckout(files = { "README.md": "A project.\n" }) {
  const root = tempFolder();
  const top = join(root, "project");
  const env = {
    PATH: `${dirname(process.execPath)}:${process.env.PATH}`,
    ...NO_INSTANCE_LOGIN,
    LANG: "C.UTF-8",
    HOME: join(root, "home"),
    MUSTER_HOME: join(root, "state"),
  };
  mkdirSync(top);
  mkdirSync(env.HOME);
  const git = (...args) =>
    execFileSync("git", args, { cwd: top, env, encoding: "utf8", stdio: "pipe" }).trimEnd();
  const write = (more) => writeFiles(top, more);
  const read = (name) => readFileSync(resolve(top, name), "utf8");
  const commit = (more, message = "Add files") => {
    write(more);
    git("add", "-A");
    git("commit", "-qm", message);
    return git("rev-parse", "HEAD");
  };
  git("init", "-q", "-b", "main");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  commit(files);
  return { root, top, env, git, write, read, commit };
}
