// Where git's own settings put a forge's token within a sandbox's reach.
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Environment } from "../environment.ts";
import type { Logins } from "../shell/shell-sandbox.ts";
import { Git } from "./git.ts";

/** Over HTTP a token may stand as the user's name. */
const IN_URL = /(https?:\/\/)[^/\s"@]*@/gi;
/** A header, a helper that prints its password, or the `token` that some tools keep here. */
const IN_LINE = /^.*\b(extraheader\s*=|password\s*=|[\w-]{0,20}token\s*=).*$/gim;
const STORE = /\bstore\b.*?--file[=\s]\s*(?:"([^"]+)"|'([^']+)'|(\S+))/;

/** Commands have no use for the checkout's own settings, but they do for the person's. */
export async function gitLoginsOf(checkout: string, env: Environment): Promise<Logins> {
  // A fleet's machine has no checkout, and a run whose checkout is gone must still be closed.
  const git = Git.at(existsSync(checkout) ? checkout : "/", env);
  const [settings, found] = await Promise.all([
    git.attempt(["config", "--list", "--show-scope", "--show-origin", "-z"]),
    git.attempt(["rev-parse", "--git-common-dir"]),
  ]);
  const fields = settings.stdout.toString().split("\0");
  const gitDirectory = resolve(checkout, found.stdout.toString().trimEnd() || ".git");
  const hidden = [join(gitDirectory, "glab-cli")];
  const own = new Set(await submoduleSettings(join(gitDirectory, "modules")));
  const shared = new Set<string>();
  for (let at = 0; at < fields.length; at += 3) {
    const [scope = "", origin = "", entry = ""] = fields.slice(at, at + 3);
    const store =
      /^credential\.(.*\.)?helper\n/.test(entry) && STORE.exec(entry)?.slice(1).join("");
    if (store)
      hidden.push(
        resolve(
          checkout,
          store.replace(/^(~|\$HOME)/, () => env.HOME ?? ""),
        ),
      );
    const files = ["global", "system"].includes(scope) ? shared : own;
    if (origin.startsWith("file:")) files.add(resolve(checkout, origin.slice("file:".length)));
  }
  const withLogins = await cleanedOf(own);
  return {
    hidden: [...hidden, ...withLogins.map(({ path }) => path)],
    cleaned: await cleanedOf(shared),
  };
}

/** Those of the files that hold a login, each without it. */
async function cleanedOf(paths: Iterable<string>): Promise<Logins["cleaned"]> {
  const cleaned = [];
  for (const path of paths) {
    const whole = await readFile(path, "utf8").catch(() => "");
    const text = whole.replace(IN_URL, "$1").replace(IN_LINE, "");
    if (text !== whole) cleaned.push({ path, text });
  }
  return cleaned;
}

/** A submodule's name may have slashes, and it may have submodules of its own. */
async function submoduleSettings(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  if (entries.some((entry) => entry.name === "HEAD" && entry.isFile()))
    return [join(folder, "config"), ...(await submoduleSettings(join(folder, "modules")))];
  const folders = entries.filter((entry) => entry.isDirectory());
  return (
    await Promise.all(folders.map(({ name }) => submoduleSettings(join(folder, name))))
  ).flat();
}
