// The repository, and what the token and other people may do there.
import * as z from "zod";
import { ForgeTrouble } from "../forge.ts";
import { type Api, User } from "./api.ts";

const isOn = z.boolean().default(false);

const Repository = z.object({
  default_branch: z.string(),
  archived: isOn,
  has_issues: isOn,
  has_pull_requests: isOn,
  parent: z.object({ full_name: z.string() }).nullish(),
  default_merge_style: z.string().optional(),
  default_delete_branch_after_merge: isOn,
  allow_merge_commits: isOn,
  allow_squash_merge: isOn,
  allow_rebase: isOn,
  allow_rebase_explicit: isOn,
  allow_fast_forward_only_merge: isOn,
});
export type Repository = z.infer<typeof Repository>;

const Permission = z.object({ permission: z.string() });
const Teams = z.array(z.object({ id: z.number(), units_map: z.record(z.string(), z.string()) }));
const WRITING = ["write", "admin", "owner"];

export async function readRepository(api: Api): Promise<Repository> {
  const response = await api.attempt("GET", api.repository);
  if (response.status !== 404) return api.read(response, Repository);
  const { address, repository } = api.site;
  throw new ForgeTrouble(
    "auth",
    `${address} has no repository ${repository} that the token may see. ${api.howToLogIn} ` +
      "If the forge has another address, give it with --forge-url.",
  );
}

export async function requireLogin(api: Api): Promise<string | undefined> {
  const { archived, has_pull_requests } = await readRepository(api);
  if (archived || !has_pull_requests) {
    const why = archived ? "is archived" : "has pull requests turned off";
    throw new ForgeTrouble(
      "refused",
      `${api.site.repository} ${why}. Change that in its settings.`,
    );
  }
  await Promise.all([requireScopeFor(api, "/pulls"), requireScopeFor(api, "/issues/0/comments")]);
  await requireRightToPush(api);
  // A token needs a scope of its own to learn its owner's name.
  return (await api.find("/user", User))?.login;
}

/** A dry run of a push does not show it, since Gitea lets any reader push to `refs/for/`. */
async function requireRightToPush(api: Api): Promise<void> {
  const { pushedRepository } = api.site;
  const Rights = z.object({ permissions: z.object({ push: z.boolean() }) });
  if ((await api.get(`/repos/${pushedRepository}`, Rights)).permissions.push) return;
  throw new ForgeTrouble(
    "auth",
    `The token's owner may not push to ${pushedRepository}. Put a writer's token in GITEA_TOKEN, ` +
      "or make a fork your origin and this repository your upstream.",
  );
}

/** Gitea tells a token's scopes only by refusing. It checks them first, and then the empty body. */
async function requireScopeFor(api: Api, path: string): Promise<void> {
  const refusal = await api.refusalOf(await api.attempt("POST", api.repository + path, {}));
  if (refusal.trouble === "auth") throw refusal;
}

export async function mayWrite(api: Api, user: string): Promise<boolean> {
  const path = `${api.repository}/collaborators/${encodeURIComponent(user)}/permission`;
  const response = await api.attempt("GET", path);
  if (response.status === 404) return false;
  const told = response.status === 403 ? undefined : await api.read(response, Permission);
  return WRITING.includes(told?.permission ?? "") || seemsToWrite(api, user);
}

/**
 * Only a repository's admin may ask about others, and the answer overlooks a team's right to the
 * code alone. Anyone may ask who can be assigned: those who write, but also the members of teams
 * that only read. Where there is such a team, a user counts only if they own the organisation or
 * the token can see them in a team that writes.
 */
async function seemsToWrite(api: Api, user: string): Promise<boolean> {
  const assignees = await api.get(`${api.repository}/assignees`, z.array(User));
  const name = assignees.find(({ login }) => login.toLowerCase() === user.toLowerCase())?.login;
  if (name === undefined) return false;
  const listed = await api.attempt("GET", `${api.repository}/teams`);
  const isPersonal = listed.status === 405;
  const teams = isPersonal ? [] : await api.read(listed, Teams);
  const writing = teams.filter(({ units_map }) => WRITING.includes(units_map["repo.code"] ?? ""));
  if (writing.length === teams.length) return true;
  for (const { id } of writing)
    if (await api.find(`/teams/${id}/members/${name}`, User)) return true;
  const path = `/users/${name}/orgs/${api.site.repository.split("/")[0]}/permissions`;
  return (await api.find(path, z.object({ is_owner: isOn })))?.is_owner ?? false;
}
