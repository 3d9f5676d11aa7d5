// Who may do what in a GitLab project.
import type { ProjectSchema } from "@gitbeaker/core";
import { ForgeTrouble } from "../forge.ts";
import type { Site } from "../site.ts";
import { type Api, howToLogIn, type Projects, unlessMissing } from "./api.ts";

/** The lowest role that may push. */
const DEVELOPER = 30;

/** GitLab answers the same for a project that is not there, and for one that it keeps private. */
export async function requireProject(api: Api, site: Site, path: string): Promise<ProjectSchema> {
  const project = await unlessMissing(api.Projects.show(path));
  if (project !== undefined) return project;
  throw new ForgeTrouble(
    "auth",
    `${site.address} has no project ${path} that GITLAB_TOKEN may see. ` +
      "Check `git remote -v`, and that the token's account is a member.",
  );
}

export async function requireLogin({ site, api, target, source }: Projects): Promise<string> {
  const [user, scopes] = await Promise.all([api.Users.showCurrentUser(), scopesOf(api)]);
  // A fine-grained token has permissions in place of scopes, which are found out only by use.
  if (scopes?.some((scope) => scope === "api" || scope === "granular") === false) {
    throw new ForgeTrouble("auth", `GITLAB_TOKEN lacks the scope api. ${howToLogIn(site)}`);
  }
  if (target.archived || !target.merge_requests_enabled) {
    throw new ForgeTrouble(
      "refused",
      `${target.path_with_namespace} takes no merge requests: it is archived, or they are turned ` +
        `off. Change that at ${target.web_url}/edit.`,
    );
  }
  if (!user.is_admin && !(await mayPush(api, source, user.id))) {
    throw new ForgeTrouble(
      "auth",
      `${user.username} may not push to ${source.path_with_namespace}. Give GITLAB_TOKEN's account ` +
        "the role Developer or higher, or work in a clone of a fork.",
    );
  }
  return user.username;
}

export async function mayWrite({ api, target }: Projects, username: string): Promise<boolean> {
  // An empty name is no filter to GitLab, which would list everyone.
  const users = await api.Users.all({ username, page: 1 });
  const user = users.find((each) => each.username.toLowerCase() === username.toLowerCase());
  return user !== undefined && mayPush(api, target, user.id);
}

/** A role may come from a group above the project, or from one that it is shared with. */
async function mayPush(api: Api, project: ProjectSchema, user: number): Promise<boolean> {
  const options = { includeInherited: true };
  const member = await unlessMissing(api.ProjectMembers.show(project.id, user, options));
  return member?.state === "active" && member.access_level >= DEVELOPER;
}

/** Undefined for an OAuth token, of which GitLab refuses to tell. */
async function scopesOf(api: Api): Promise<string[] | undefined> {
  try {
    return (await api.PersonalAccessTokens.show()).scopes;
  } catch (error) {
    if (error instanceof ForgeTrouble && error.trouble !== "away") return undefined;
    throw error;
  }
}
