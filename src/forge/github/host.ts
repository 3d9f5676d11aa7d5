// Which GitHub, which repository and which token. All three are found as gh finds them.
import { type Environment, firstSet } from "../../environment.ts";
import { isRefusal, refuse } from "../../errors.ts";
import { Git } from "../../workspace/git.ts";
import { ForgeTrouble } from "../forge.ts";
import { isToken, tokenIn } from "../http.ts";
import { type ProgramRunner, runAsPerson } from "../program.ts";
import { locationOf } from "../remotes.ts";
import type { Choice, Site } from "../site.ts";

const CLOUD_TOKENS = ["GH_TOKEN", "GITHUB_TOKEN"];
const SERVER_TOKENS = ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];
/** gh is asked at each poll, and would otherwise report that and look for a newer gh. */
const OFFLINE = { GH_NO_UPDATE_NOTIFIER: "1", GH_TELEMETRY: "false" };

export interface Host {
  /** As gh calls it. */
  name: string;
  web: string;
  api: string;
  /** github.com, or a company's part of ghe.com. Any other is an Enterprise Server. */
  isCloud: boolean;
}

export function hostOf(address: string): Host {
  const { host, hostname } = new URL(address);
  const cloud = /(?:^|\.)(github\.com|[^.]+\.ghe\.com)$/.exec(hostname)?.[1];
  return cloud === undefined
    ? { name: host, web: address, api: `${address}/api/v3`, isCloud: false }
    : { name: cloud, web: `https://${cloud}`, api: `https://api.${cloud}`, isCloud: true };
}

/** By `GH_REPO`, or by `gh repo set-default` where that names a repository with no remote. */
export async function chosenFor({ runner, address }: Site): Promise<Choice | undefined> {
  const named = firstSet(runner.env, ["GH_REPO"]);
  if (named !== undefined) return readChoice(named, address, runner.env);
  const entries = await Git.at(runner.checkout, runner.env).fields(["config", "--list", "-z"]);
  const repository = entries
    .map((entry) => /^remote\..+\.gh-resolved\n(?:.+\/)?([^/]+\/[^/]+)$/.exec(entry)?.[1])
    .find(Boolean);
  return repository === undefined ? undefined : { address, repository };
}

function readChoice(named: string, address: string, env: Environment): Choice {
  const location = named.includes("://") || named.includes("@") ? locationOf(named) : undefined;
  const [, host = firstSet(env, ["GH_HOST"]), repository] =
    /^(?:([\w.:-]+)\/)?([\w.-]+\/[\w.-]+)$/.exec(location?.path ?? named) ?? [];
  if (repository === undefined) refuse("GH_REPO is not [HOST/]OWNER/NAME. Mend it, or unset it.");
  const isSameHost = host === undefined || isNameOf(hostOf(address), host);
  return { address: location?.origin ?? (isSameHost ? address : `https://${host}`), repository };
}

export function howToLogIn({ name, isCloud }: Host): string {
  const login = `Log in with \`gh auth login --hostname ${name}\``;
  return isCloud
    ? `${login}, or set GH_TOKEN.`
    : `${login}, or set GH_HOST=${name} and GH_ENTERPRISE_TOKEN.`;
}

export async function tokenFor(site: Site): Promise<string> {
  const { runner } = site;
  const host = hostOf(site.address);
  const isSet = (names: string[]): boolean => firstSet(runner.env, names) !== undefined;
  const variables = variablesFor(host, site);
  if (isSet(variables)) return tokenIn(runner.env, variables, howToLogIn(host));
  const stored = await storedToken(runner, host);
  if (stored === undefined) {
    const doubt = host.isCloud ? "" : " If it is no GitHub, say what it is with --forge.";
    throw new ForgeTrouble(
      "auth",
      `No login to ${host.name} was found. ${howToLogIn(host)}${doubt}`,
    );
  }
  // A stored login shows that the person trusts this host. As in gh, a variable then beats it.
  return isSet(SERVER_TOKENS) && !host.isCloud
    ? tokenIn(runner.env, SERVER_TOKENS, howToLogIn(host))
    : stored;
}

/** Any remote is taken for a GitHub, so a server gets a variable's token only if it is named. */
function variablesFor(host: Host, { runner: { env }, isNamed }: Site): string[] {
  if (host.isCloud) return CLOUD_TOKENS;
  // In Actions on an Enterprise Server, the job's own token is for that server.
  if (isNameOf(host, env.GITHUB_SERVER_URL)) return [...SERVER_TOKENS, ...CLOUD_TOKENS];
  const isInRepository = env.GH_REPO?.toLowerCase().split("/").includes(host.name);
  return isNamed || isInRepository || isNameOf(host, env.GH_HOST) ? SERVER_TOKENS : [];
}

function isNameOf(host: Host, given = ""): boolean {
  const address = given.includes("://") ? given : `https://${given.trim()}`;
  return URL.canParse(address) && hostOf(address).name === host.name;
}

async function storedToken(runner: ProgramRunner, { name }: Host): Promise<string | undefined> {
  // Given one of these, gh would print it for whatever host it is asked about.
  const unset = [...CLOUD_TOKENS, ...SERVER_TOKENS].map((variable) => [variable, undefined]);
  const env = { ...runner.env, ...Object.fromEntries(unset), ...OFFLINE };
  const ask = async (...args: string[]): Promise<string | undefined> => {
    try {
      const printed = await runAsPerson({ ...runner, env }, "gh", args);
      return isToken(printed) ? printed : undefined;
    } catch (error) {
      if (isRefusal(error)) return undefined;
      throw error;
    }
  };
  return (
    (await ask("auth", "token", "--hostname", name)) ??
    // `auth token` came with gh 2.17, and Ubuntu 22.04 has 2.4.
    (await ask("config", "get", "--host", name, "oauth_token"))
  );
}
