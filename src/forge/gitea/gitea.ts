// Gitea, and Forgejo.
import type { Forge } from "../forge.ts";
import type { Site } from "../site.ts";
import { mayWrite, readRepository, requireLogin } from "./access.ts";
import { Api } from "./api.ts";
import { ciOf, logOf, setStatus } from "./ci.ts";
import { download, issuesLabelled, readIssue } from "./issues.ts";
import {
  findPullRequest,
  merge,
  openPullRequest,
  readPullRequest,
  updatePullRequest,
} from "./pulls.ts";
import { remarksOnIssue, remarksOnPullRequest } from "./remarks.ts";

export function connect(site: Site): Forge {
  const api = new Api(site);
  return {
    gitRemote: site.gitRemote,
    requireLogin: () => requireLogin(api),
    mayWrite: (user) => mayWrite(api, user),

    readIssue: (number) => readIssue(api, number),
    issuesLabelled: (label) => issuesLabelled(api, label),
    remarksOnIssue: (number) => remarksOnIssue(api, number),
    async closeIssue(number) {
      await api.send("PATCH", `${api.repository}/issues/${number}`, { state: "closed" });
    },
    download: (address, mostBytes) => download(api, address, mostBytes),

    findPullRequest: (branch) => findPullRequest(api, branch),
    openPullRequest: (proposal) => openPullRequest(api, proposal),
    updatePullRequest: (open, proposal) => updatePullRequest(api, open, proposal),
    readPullRequest: (number) => readPullRequest(api, number),
    remarksOnPullRequest: (number) => remarksOnPullRequest(api, number),
    async comment(number, body) {
      await api.send("POST", `${api.repository}/issues/${number}/comments`, { body });
    },
    merge: (number, head) => merge(api, number, head),

    ciOf: (commit) => ciOf(api, commit),
    logOf: (result) => logOf(api, result),
    setStatus: (commit, status) => setStatus(api, commit, status),
  };
}

export async function parentOf(site: Site): Promise<string | undefined> {
  const { parent, has_issues } = await readRepository(new Api(site));
  return has_issues ? undefined : parent?.full_name;
}
