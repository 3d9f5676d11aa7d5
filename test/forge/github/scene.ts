import { connect } from "../../../src/forge/github/github.ts";
import { startGitHub, tokenOf } from "../../support/github/stand-in.ts";
import type { Scene } from "../harness.ts";

export const PROPOSAL = {
  branch: "work",
  base: "main",
  title: "Add",
  body: "Text",
  isDraft: false,
};

const REVIEW_STATES = {
  approved: "APPROVED",
  "changes-requested": "CHANGES_REQUESTED",
  comment: "COMMENTED",
  pending: "PENDING",
};
const RESULTS = { pending: "in_progress", green: "success", red: "failure" };

/** `owner/project` on a new stand-in, and a client for any login. */
export async function startProject() {
  const github = await startGitHub();
  const repository = github.addRepository("owner/project");
  const commit = repository.commit("main", { "README.md": "A project.\n" });
  const forgeAs = (login, pushed = repository) => {
    const env = { GH_ENTERPRISE_TOKEN: login === "nobody" ? "expired" : tokenOf(login) };
    return connect({
      runner: { checkout: github.folder, env, hurry: new AbortController().signal },
      address: github.origin,
      repository: repository.fullName,
      pushedRepository: pushed.fullName,
      gitRemote: repository.path,
      isNamed: true,
    });
  };
  return { github, repository, commit, forgeAs, forge: await forgeAs("owner") };
}

/** The same with pull request 1, from the branch `work`. */
export async function startPullRequest() {
  const project = await startProject();
  const head = project.repository.commit("work", { "a.txt": "one\n" });
  await project.forge.openPullRequest(PROPOSAL);
  return { ...project, head, pull: project.repository.pulls[0].pull };
}

export async function startScene(): Promise<Scene> {
  const { github, repository, forge, forgeAs } = await startProject();
  const numbered = (number) => repository.issues[number - 1];
  const committer = (where) => async (branch, path, text) => where.commit(branch, { [path]: text });
  const comment = async (user, number, text) => void repository.comment(user, number, text);
  const close = async (number) => void Object.assign(numbered(number), { state: "closed" });
  repository.settings.isPrivate = false;
  return {
    forge,
    forgeAs,
    async fork() {
      const fork = github.addRepository("stranger/project", repository);
      return { forge: await forgeAs("stranger", fork), commit: committer(fork) };
    },
    commit: committer(repository),
    openIssue: async (user, issue) => repository.addIssue(user, issue).number,
    closeIssue: close,
    commentOnIssue: comment,
    upload: async (_issue, bytes) => github.upload(bytes),
    commentOnPullRequest: comment,
    async review(user, number, { verdict, text, comments = [] }) {
      const onLines = comments.map(({ path, line, text }) => ({ path, line, body: text }));
      repository.review(user, number, REVIEW_STATES[verdict], text, onLines);
    },
    async dismiss(login, number) {
      numbered(number).pull.reviews.findLast(({ user }) => user.login === login).state =
        "DISMISSED";
    },
    closePullRequest: close,
    titleOf: async (number) => numbered(number).title,
    report: async (commit, name, state) => void repository.addCheck(commit, name, RESULTS[state]),
    async allowOnly(method) {
      repository.settings.methods = [method];
    },
    methodUsed: async (number) => numbered(number).pull.mergedBy,
    async protect(rule) {
      const settings = rule === "approval" ? { approvals: 1 } : { mustBeUpToDate: true };
      Object.assign(repository.settings, settings);
    },
    async limitRate(seconds) {
      const headers = { "retry-after": String(seconds) };
      github.failOnce(403, "You have exceeded a secondary rate limit.", headers);
    },
  };
}
