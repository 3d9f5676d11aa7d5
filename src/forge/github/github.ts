import type { Forge } from "../forge.ts";
import type { Site } from "../site.ts";
import { mayWrite, requireLogin, writersWhoReviewed } from "./access.ts";
import { ciOf, logOf, setStatus } from "./ci.ts";
import { clientFor } from "./client.ts";
import { download, issuesLabelled, readIssue } from "./issues.ts";
import { merge } from "./merging.ts";
import {
  comment,
  findPullRequest,
  openPullRequest,
  readPullRequest,
  updatePullRequest,
} from "./pulls.ts";
import { remarksOnIssue, remarksOnPullRequest } from "./remarks.ts";

export { chosenFor } from "./host.ts";

export async function connect(site: Site): Promise<Forge> {
  const client = await clientFor(site);
  const pushed = site.pushedRepository;
  /** Of the pull request whose remarks were read last. */
  let reviewers = async (): Promise<Set<string>> => new Set();
  return {
    gitRemote: site.gitRemote,
    requireLogin: () => requireLogin(client, pushed),
    mayWrite: (user) => mayWrite(client, user, reviewers),

    readIssue: (number) => readIssue(client, number),
    issuesLabelled: (label) => issuesLabelled(client, label),
    remarksOnIssue: (number) => remarksOnIssue(client, number),
    download: (address, mostBytes) => download(client, address, mostBytes),

    findPullRequest: (branch) => findPullRequest(client, pushed, branch),
    openPullRequest: (proposal) => openPullRequest(client, pushed, proposal),
    updatePullRequest: ({ number }, proposal) => updatePullRequest(client, number, proposal),
    readPullRequest: (number) => readPullRequest(client, number),
    remarksOnPullRequest(number) {
      let asked: Promise<Set<string>> | undefined;
      reviewers = () => (asked ??= writersWhoReviewed(client, number));
      return remarksOnPullRequest(client, number);
    },
    comment: (number, text) => comment(client, number, text),
    merge: (number, head) => merge(client, number, head),

    ciOf: (commit) => ciOf(client, commit),
    logOf: (result) => logOf(client, result),
    setStatus: (commit, status) => setStatus(client, commit, status),
  };
}
