// A project on the GitLab stand-in with people around it, and clients that reach it as Muster does.
import { forgeOf } from "../../../src/forge/forges.ts";
import { connect } from "../../../src/forge/gitlab/gitlab.ts";
import { makeCheckout } from "../checkout.ts";
import { nextId, ROLES } from "./project.ts";
import { postStatus } from "./routes.ts";
import { startGitLab, tokenOf } from "./stand-in.ts";

const REVIEWER_STATES = {
  approved: "approved",
  "changes-requested": "requested_changes",
  comment: "reviewed",
};
const METHODS = {
  merge: { merge_method: "merge", squash_option: "never" },
  squash: { merge_method: "merge", squash_option: "always" },
  rebase: { merge_method: "ff", squash_option: "never" },
};
const JOB_STATES = { pending: "pending", green: "success", red: "failed" };

/** The harness of the forges' suite, with the stand-in's own `server` and `project` beside it. */
export async function gitlabScene(root?) {
  const server = await startGitLab(root);
  for (const user of ["owner", "colleague", "stranger"]) server.addUser(user);
  const project = server.addProject("group/subgroup/project");
  project.members.owner = ROLES.maintainer;
  project.inherited.colleague = ROLES.developer;
  project.commit("main", "README.md", "A project.\n");
  const issueAt = (iid) => project.issues[iid - 1];
  const requestAt = (iid) => project.requests[iid - 1];
  const clientWith = (env, pushed = project) =>
    connect({
      runner: { checkout: server.folder, env, hurry: new AbortController().signal },
      address: server.address,
      repository: project.path,
      pushedRepository: pushed.path,
      gitRemote: "origin",
    });
  const clientAs = (user, pushed?) => clientWith({ GITLAB_TOKEN: tokenOf(user) }, pushed);

  return {
    server,
    project,
    clientWith,
    forge: clientAs("owner"),
    forgeAs: async (user) => clientAs(user),
    async fork() {
      const fork = server.addProject("stranger/project", project);
      fork.members.stranger = ROLES.maintainer;
      const commit = async (...change) => fork.commit(...change);
      return { fork, forge: clientAs("stranger", fork), commit };
    },
    commit: async (...change) => project.commit(...change),

    openIssue: async (user, issue) => project.addIssue(user, issue).iid,
    closeIssue: async (iid) => void Object.assign(issueAt(iid), { state: "closed" }),
    commentOnIssue: async (user, iid, text) => void project.addNote(issueAt(iid), user, text),
    async upload(_, bytes) {
      const secret = String(nextId()).padStart(32, "a");
      project.uploads.set(`${secret}/größe.png`, bytes);
      return `/uploads/${secret}/${encodeURIComponent("größe.png")}`;
    },

    commentOnPullRequest: async (user, iid, text) =>
      void project.addNote(requestAt(iid), user, text),
    async review(user, iid, { verdict, text, comments = [] }) {
      const request = requestAt(iid);
      // Draft notes are kept apart, where only their author sees them.
      if (verdict === "pending") return request.review(user, "review_started");
      for (const { path, line, text } of comments) {
        const position = { position_type: "text", new_path: path, old_path: path, new_line: line };
        project.addNote(request, user, text, { position });
      }
      if (text) project.addNote(request, user, text);
      return request.review(user, REVIEWER_STATES[verdict]);
    },
    dismiss: async (user, iid) => requestAt(iid).review(user, "unreviewed"),
    closePullRequest: async (iid) => void Object.assign(requestAt(iid), { state: "closed" }),
    titleOf: async (iid) => requestAt(iid).title.replace(/^Draft: /, ""),

    async report(sha, name, state) {
      const given = { name, state: JOB_STATES[state] };
      postStatus({ project, user: "colleague", path: { sha }, given });
    },
    allowOnly: async (method) => void Object.assign(project.settings, METHODS[method]),
    async methodUsed(iid) {
      const { head } = requestAt(iid);
      if (project.tip("main") === head) return "rebase";
      return project.git(["rev-list", `main..${head}`]) ? "squash" : "merge";
    },
    async protect(rule) {
      if (rule === "approval") project.rules.approvals = 1;
      else project.settings.merge_method = "rebase_merge";
    },
    limitRate: async (seconds) => void Object.assign(server, { limitedSeconds: seconds }),
  };
}

/** Makes `project` the checkout's `origin`, which git reaches as a folder. Gives its environment. */
export function pointAt({ git, env }, project, user) {
  const { address, folder } = project.server;
  git("remote", "add", "origin", `${project.url}.git`);
  git("config", `url.${folder}/.insteadOf`, `${address}/`);
  return Object.assign(env, { GITLAB_TOKEN: tokenOf(user) });
}

/** `forge` is the one that Muster finds from a checkout of `project`. */
export function checkoutOf(project, user) {
  const checkout = makeCheckout();
  const env = pointAt(checkout, project, user);
  const runner = { checkout: checkout.top, env, hurry: new AbortController().signal };
  return { forge: (settings) => forgeOf(runner, settings) };
}

export const proposal = { branch: "branch", title: "Add a", body: "It adds a.", isDraft: false };

/** A scene in which `owner` has opened merge request 1. */
export async function withRequest(changes = {}) {
  const scene = await gitlabScene();
  const head = await scene.commit("branch", "a.txt", "a");
  const open = await (await scene.forgeAs("owner")).openPullRequest({ ...proposal, ...changes });
  return { ...scene, head, open, request: scene.project.requests[0] };
}
