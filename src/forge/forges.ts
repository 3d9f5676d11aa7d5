// Which forge a checkout's pull requests are on, and so which token goes where.
import { type Environment, firstSet } from "../environment.ts";
import { MusterError, refuse } from "../errors.ts";
import { FORGE_NAMES } from "../settings/flags.ts";
import type { Settings } from "../settings/settings.ts";
import type { Forge } from "./forge.ts";
import type { ProgramRunner } from "./program.ts";
import { requirePushing } from "./push.ts";
import { type Location, type Remote, remotesOf } from "./remotes.ts";
import type { ForgeKind, Site } from "./site.ts";

type ForgeSettings = Pick<Settings, "forge" | "forge_url">;
type ForgeName = NonNullable<Settings["forge"]>;

const FORGES: Record<ForgeName, ForgeKind> = {
  github: {
    title: "GitHub",
    hosts: ["github.com"],
    // gh keeps a login for each host.
    hostVariables: [],
    hasSubgroups: false,
    load: () => import("./github/github.ts"),
  },
  gitlab: {
    title: "GitLab",
    hosts: ["gitlab.com"],
    hostVariables: ["GITLAB_HOST", "GITLAB_URI", "CI_SERVER_URL"],
    hasSubgroups: true,
    load: () => import("./gitlab/gitlab.ts"),
  },
  gitea: {
    title: "Gitea",
    hosts: ["gitea.com", "codeberg.org"],
    hostVariables: ["GITEA_INSTANCE_URL", "GITEA_SERVER_URL"],
    hasSubgroups: false,
    load: () => import("./gitea/gitea.ts"),
  },
};

export async function forgeOf(runner: ProgramRunner, settings: ForgeSettings): Promise<Forge> {
  const { pushed, target } = await remotesOf(runner);
  const location = requireLocation(pushed);
  const kind = FORGES[nameOf(location, settings, runner.env)];
  const address = addressOf(kind, location, settings, runner.env);
  const pushedRepository = repositoryOf(kind, location, address);
  const site: Site = {
    runner,
    address,
    repository: repositoryOf(kind, requireLocation(target ?? pushed), address),
    pushedRepository,
    gitRemote: (target ?? pushed).name,
    isNamed: (settings.forge ?? settings.forge_url) !== undefined,
  };
  const { connect, chosenFor, parentOf } = await kind.load();
  const chosen = await chosenFor?.(site);
  const repository = chosen?.repository ?? (target ? undefined : await parentOf?.(site));
  const gitRemote =
    repository === undefined || repository === site.repository
      ? site.gitRemote
      : urlBeside(pushed, site, repository);
  return connect({ ...site, ...chosen, repository: repository ?? site.repository, gitRemote });
}

/** Such as "Gitea at example.com", found without asking anyone. Undefined if no remote is on a host. */
export async function wordForge(
  runner: ProgramRunner,
  settings: ForgeSettings,
): Promise<string | undefined> {
  const location = (await remotesOf(runner).catch(() => undefined))?.pushed.location;
  if (location === undefined) return undefined;
  return `${FORGES[nameOf(location, settings, runner.env)].title} at ${location.hostname}`;
}

/** For the start of a run, so that it does not work all night towards a push that cannot happen. */
export async function requirePullRequests(
  runner: ProgramRunner,
  settings: ForgeSettings,
): Promise<void> {
  try {
    await (await forgeOf(runner, settings)).requireLogin();
    await requirePushing(runner);
  } catch (error) {
    throw error instanceof MusterError
      ? new MusterError("input", error.message, { cause: error })
      : error;
  }
}

function requireLocation({ name, location }: Remote): Location {
  return (
    location ??
    refuse(
      `The remote ${name} is on no forge. Give it a forge's address with \`git remote set-url ${name} URL\`.`,
    )
  );
}

/** Anyone can call a host `gitlab.something`, so a name alone earns it no token. */
function nameOf({ hostname }: Location, { forge }: ForgeSettings, env: Environment): ForgeName {
  const owner = FORGE_NAMES.find((name) => FORGES[name].hosts.includes(hostname));
  if (owner !== undefined && forge !== undefined && forge !== owner) {
    refuse(
      `The setting forge is ${forge}, but the remote is on ${hostname}. Give --forge ${owner}.`,
    );
  }
  const known =
    forge ??
    owner ??
    FORGE_NAMES.find((name) => tokenHostOf(FORGES[name], env)?.hostname === hostname);
  if (known !== undefined) return known;
  const hint = /\b(gitlab|gitea)\b/.exec(hostname.replace("forgejo", "gitea"))?.[1];
  if (hint === undefined) return "github";
  return refuse(
    `Say which forge ${hostname} is, so that it may be sent your token: --forge ${hint}.`,
  );
}

/** The host that the person's variables say their token is for. */
function tokenHostOf({ hostVariables }: ForgeKind, env: Environment): URL | undefined {
  const value = firstSet(env, hostVariables);
  const address = value?.includes("://") ? value : `https://${value}`;
  return value !== undefined && URL.canParse(address) ? new URL(address) : undefined;
}

function addressOf(
  kind: ForgeKind,
  { origin, hostname, path, isWeb }: Location,
  { forge_url }: ForgeSettings,
  env: Environment,
): string {
  const given = forge_url === undefined ? tokenHostOf(kind, env) : new URL(forge_url);
  // SSH often has a host of its own, and the setting is how to say so.
  const mayDiffer = forge_url !== undefined && !kind.hosts.includes(hostname);
  if (given !== undefined && given.hostname !== hostname && !mayDiffer) {
    refuse(
      `Your ${kind.title} is at ${given.host}, but the remote is on ${hostname}. ` +
        "If your token is for this remote's forge, give that forge's address with --forge-url.",
    );
  }
  const isWhole =
    given !== undefined && (forge_url !== undefined || !isWeb || given.pathname !== "/");
  if (isWhole) return given.origin + given.pathname.replace(/(\/api\/v\d)?\/*$/, "");
  const subpath = isWeb && !kind.hasSubgroups ? path.split("/").slice(0, -2) : [];
  return [origin, ...subpath].join("/");
}

function repositoryOf(kind: ForgeKind, { path, isWeb }: Location, address: string): string {
  const subpath = new URL(`${address}/`).pathname.slice(1);
  const rest = isWeb && path.startsWith(subpath) ? path.slice(subpath.length) : path;
  const parts = rest.split("/");
  if (parts.length < 2)
    refuse(`The remote's path, ${path}, is not OWNER/NAME. Check \`git remote -v\`.`);
  return kind.hasSubgroups ? rest : parts.slice(-2).join("/");
}

/** The way to another repository of the forge, with the same protocol and login. */
function urlBeside({ url }: Remote, { address, pushedRepository }: Site, other: string): string {
  const at = url.lastIndexOf(pushedRepository);
  return at === -1 ? `${address}/${other}.git` : `${url.slice(0, at)}${other}.git`;
}
