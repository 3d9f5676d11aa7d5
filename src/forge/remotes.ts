// Which of a checkout's remotes a pull request comes from and leads to, and where those are.
import { isIP } from "node:net";
import { refuse } from "../errors.ts";
import { Git } from "../workspace/git.ts";
import { type ProgramRunner, runAsPerson } from "./program.ts";

/** Where a repository is. It holds no credentials. */
export interface Location {
  /** Of its web pages. For an SSH remote that is a guess: HTTPS, at the same host. */
  origin: string;
  hostname: string;
  /** With no `.git`, and no slash at either end. */
  path: string;
  isWeb: boolean;
}

export interface Remote {
  name: string;
  /** As git has it after `insteadOf`. It may hold a password. */
  url: string;
  /** Undefined for a folder on this machine. */
  location: Location | undefined;
}

interface Remotes {
  /** Where branches go. */
  pushed: Remote;
  /** Where pull requests lead, if the checkout says: by `gh repo set-default`, or as `upstream`. */
  target: Remote | undefined;
  /** The branch that is checked out, or nothing. */
  current: string;
}

/** Hosts that take SSH on port 443, each with the forge that it stands for. */
const SSH_STAND_INS: Readonly<Record<string, string>> = {
  "ssh.github.com": "github.com",
  "altssh.gitlab.com": "gitlab.com",
};

export async function remotesOf(runner: ProgramRunner): Promise<Remotes> {
  const git = Git.at(runner.checkout, runner.env);
  const [listed, current, entries] = await Promise.all([
    git.text(["remote"]),
    git.text(["branch", "--show-current"]),
    git.fields(["config", "--list", "-z"]),
  ]);
  const names = listed.split("\n").filter(Boolean);
  // Of a remote's several URLs git fetches from the first. For any other key the last one counts.
  const valuesOf = (key: string): string[] =>
    entries
      .filter((entry) => entry.startsWith(`${key}\n`))
      .map((entry) => entry.slice(key.length + 1));
  const setting = (key: string): string | undefined => valuesOf(key).at(-1);
  const ssh = runner.env.GIT_SSH_COMMAND || setting("core.sshcommand") || "ssh";
  const read = async (name: string | undefined): Promise<Remote | undefined> => {
    if (name === undefined || !names.includes(name)) return undefined;
    const url = await git.text(["ls-remote", "--get-url", "--", name]);
    // `insteadOf` may lead from a web address to SSH or to a mirror in a folder.
    const found = [url, ...valuesOf(`remote.${name}.url`).slice(0, 1)].map(locationOf);
    const location = found.find((each) => each?.isWeb) ?? found.find(Boolean);
    return { name, url, location: location && (await behindAlias(location, ssh, runner)) };
  };

  const preferred = [
    setting(`branch.${current}.pushremote`),
    setting("remote.pushdefault"),
    setting(`branch.${current}.remote`),
    "origin",
    names.length === 1 ? names[0] : undefined,
  ];
  const isChosen = preferred.slice(0, 2).some((name) => name && names.includes(name));
  const first =
    (await read(preferred.find((name) => name && names.includes(name)))) ??
    refuse("A pull request needs a remote to push to. Add one with `git remote add origin URL`.");
  const beside = async (name: string): Promise<Remote | undefined> => {
    const other = name === first.name ? first : await read(name);
    return other?.location?.hostname === first.location?.hostname ? other : undefined;
  };
  // In the clone of a fork, the main branch often follows `upstream`, which takes no pushes.
  const fork = first.name === "upstream" && !isChosen ? await beside("origin") : undefined;
  const resolved = names.find((name) => setting(`remote.${name}.gh-resolved`) === "base");
  return { pushed: fork ?? first, target: await beside(resolved ?? "upstream"), current };
}

/** Reads `https://host/path`, `ssh://user@host:port/path` and `user@host:path`. */
export function locationOf(remoteUrl: string): Location | undefined {
  const scpLike = /^(?:[^@/]*@)?(\[[^\]]+\]|[^/:]+):(?!\/\/|:)(.*)$/.exec(remoteUrl);
  const address = scpLike ? `ssh://${scpLike[1]}/${scpLike[2]}` : remoteUrl;
  if (!URL.canParse(address)) return undefined;
  const url = new URL(address);
  // That of an SSH remote keeps its capitals here, since an alias must match them.
  const { hostname } = url;
  const path = url.pathname.replace(/^\/+|(\.git)?\/*$/g, "");
  const isWeb = /^https?:$/.test(url.protocol);
  if (hostname === "" || path === "") return undefined;
  return { origin: isWeb ? url.origin : `https://${hostname}`, hostname, path, isWeb };
}

/** An SSH remote may name its host by an alias in `~/.ssh/config`, which `ssh -G` reads offline. */
async function behindAlias(
  location: Location,
  ssh: string,
  runner: ProgramRunner,
): Promise<Location> {
  if (location.isWeb) return location;
  const alias = location.hostname;
  const args = ["-c", `${ssh} "$@"`, "ssh", "-G", "--", alias];
  const printed = await runAsPerson(runner, "sh", args).catch(() => "");
  const real = /^hostname ([\w.-]+)$/m.exec(printed)?.[1] ?? alias;
  // A certificate is for the full name, and not for the address that is given for it.
  const named = (isIP(real) && alias.includes(".") ? alias : real).toLowerCase();
  const hostname = SSH_STAND_INS[named] ?? named;
  return { ...location, origin: `https://${hostname}`, hostname };
}
