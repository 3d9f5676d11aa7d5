import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { forgeOf } from "../../src/forge/forges.ts";
import { makeCheckout, writeFiles } from "../support/checkout.ts";
import { useGitea } from "../support/gitea.ts";
import { makeLibrary } from "../support/library.ts";
import { write } from "../support/model-server.ts";
import { needs } from "../support/needs.ts";
import { behavesAsForge } from "./behaviour.ts";
import type { Scene } from "./harness.ts";

const { describe, test } = needs("gitea", "ssh-keygen");

const STATES = { pending: "pending", green: "success", red: "failure" };
const EVENTS = {
  approved: "APPROVED",
  "changes-requested": "REQUEST_CHANGES",
  comment: "COMMENT",
  pending: "PENDING",
};

/** Gitea limits no rate itself. A proxy before it does, as on public hosts. */
async function startProxy(address) {
  const proxy = { address: "", limitSeconds: 0 };
  const server = createServer((asked, answer) => {
    const seconds = proxy.limitSeconds;
    proxy.limitSeconds = 0;
    if (seconds > 0) return void answer.writeHead(429, { "retry-after": seconds }).end();
    const onward = request(
      new URL(asked.url, address),
      { method: asked.method, headers: asked.headers },
      (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers)),
    );
    asked.pipe(onward);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  proxy.address = address.replace(/:\d+/, `:${server.address().port}`);
  return proxy;
}

/** The client in a checkout with these remotes. */
function clientOf(token, remotes, settings = {}) {
  const { top, env, git } = makeCheckout();
  for (const [name, url] of Object.entries(remotes)) git("remote", "add", name, url);
  const runner = {
    checkout: top,
    env: { ...env, GITEA_TOKEN: token },
    hurry: new AbortController().signal,
  };
  return forgeOf(runner, { forge: "gitea", ...settings });
}

async function sceneOn(gitea, options = {}): Promise<Scene> {
  const repository = await gitea.newRepository(options);
  const { api } = repository;
  const proxy = await startProxy(gitea.address);
  const origin = `${proxy.address}/${repository.path}.git`;
  const forgeAs = (user) => clientOf(gitea.tokens[user] ?? "0".repeat(40), { origin });
  const close = (number) => api("owner", "PATCH", `/issues/${number}`, { state: "closed" });
  const comment = (user, number, body) => api(user, "POST", `/issues/${number}/comments`, { body });
  const labelIds = new Map();
  const reviewIds = new Map();
  return {
    repository,
    forge: await forgeAs("owner"),
    forgeAs,
    async fork() {
      const fork = await repository.fork("stranger");
      return {
        forge: await clientOf(gitea.tokens.stranger, {
          origin: fork.url,
          upstream: repository.url,
        }),
        commit: (...change) => fork.commit("stranger", ...change),
      };
    },
    commit: (...change) => repository.commit("colleague", ...change),
    async openIssue(user, { title, body, labels = [] }) {
      for (const name of labels.filter((each) => !labelIds.has(each)))
        labelIds.set(name, (await api("owner", "POST", "/labels", { name, color: "#336699" })).id);
      const ids = labels.map((name) => labelIds.get(name));
      return (await api(user, "POST", "/issues", { title, body, labels: ids })).number;
    },
    closeIssue: close,
    closePullRequest: close,
    commentOnIssue: comment,
    commentOnPullRequest: comment,
    async upload(issue, bytes) {
      const form = new FormData();
      form.set("attachment", new Blob([bytes]), "picture.png");
      return `/attachments/${(await api("owner", "POST", `/issues/${issue}/assets`, form)).uuid}`;
    },
    async review(user, number, { verdict, text, comments = [] }) {
      const { id } = await api(user, "POST", `/pulls/${number}/reviews`, {
        event: EVENTS[verdict],
        body: text,
        comments: comments.map(({ path, line, text }) => ({
          path,
          new_position: line,
          body: text,
        })),
      });
      reviewIds.set(user, id);
    },
    dismiss: (user, number) =>
      api("owner", "POST", `/pulls/${number}/reviews/${reviewIds.get(user)}/dismissals`, {}),
    titleOf: async (number) =>
      (await api("owner", "GET", `/pulls/${number}`)).title.replace(/^WIP: /, ""),
    report: (commit, context, state) =>
      api("colleague", "POST", `/statuses/${commit}`, { context, state: STATES[state] }),
    allowOnly: (method) =>
      api("owner", "PATCH", "", {
        has_pull_requests: true,
        allow_merge_commits: method === "merge",
        allow_squash_merge: method === "squash",
        allow_rebase: method === "rebase",
        allow_rebase_explicit: false,
        allow_fast_forward_only_merge: method === "fast-forward-only",
      }),
    async methodUsed(number) {
      const [tip] = await api("owner", "GET", "/commits?limit=1");
      if (tip.parents.length > 1) return "merge";
      return tip.commit.message.includes(`(#${number})`) ? "squash" : "rebase";
    },
    protect: (rule) =>
      api("owner", "POST", "/branch_protections", {
        rule_name: "main",
        ...(rule === "approval" ? { required_approvals: 1 } : { block_on_outdated_branch: true }),
      }),
    limitRate: async (seconds) => void Object.assign(proxy, { limitSeconds: seconds }),
  };
}

/** Takes the repository's waiting job as a runner would, and fails it with one line. */
async function failJob(address, { api }, content) {
  const headers = { "content-type": "application/json" };
  const call = async (method, body) => {
    const url = `${address}/api/actions/runner.v1.RunnerService/${method}`;
    return (await fetch(url, { method: "POST", headers, body: JSON.stringify(body) })).json();
  };
  const { token } = await api("owner", "POST", "/actions/runners/registration-token");
  const { runner } = await call("Register", { name: "runner", token, labels: ["here"] });
  Object.assign(headers, { "x-runner-uuid": runner.uuid, "x-runner-token": runner.token });
  const { id } = await vi.waitUntil(async () => (await call("FetchTask", {})).task, 40_000);
  const time = new Date().toISOString();
  await call("UpdateLog", { taskId: id, rows: [{ time, content }], noMore: true });
  await call("UpdateTask", { state: { id, result: "RESULT_FAILURE", stoppedAt: time } });
}

describe("a real Gitea under a subpath", () => {
  const gitea = useGitea({ subpath: "/git", ssh: true });
  behavesAsForge(() => sceneOn(gitea()), { pageSize: 10 });

  test("a token without a scope that is needed is named, and needs none for its name", async () => {
    const { url } = await gitea().newRepository();
    const logIn = async (...scopes) =>
      (await clientOf(await gitea().newToken("owner", scopes), { origin: url })).requireLogin();
    await expect(logIn("read:repository", "write:issue")).rejects.toThrow("scope write:repository");
    await expect(logIn("write:repository")).rejects.toMatchObject({
      trouble: "auth",
      message: expect.stringContaining("scope write:issue"),
    });
    expect(await logIn("write:repository", "write:issue")).toBeUndefined();
  });

  test("a team that only reads does not write, even to a token that may not ask", async () => {
    const { request, tokens, address } = gitea();
    await request("owner", "POST", "/orgs", { username: "acme" });
    await request("owner", "POST", "/orgs/acme/repos", { name: "project" });
    for (const [user, right] of Object.entries({ colleague: "write", stranger: "read" })) {
      const units_map = { "repo.code": right, "repo.pulls": right };
      const team = { name: right, includes_all_repositories: true, units_map };
      const { id } = await request("owner", "POST", "/orgs/acme/teams", team);
      await request("owner", "PUT", `/teams/${id}/members/${user}`);
    }
    for (const token of [tokens.owner, tokens.colleague]) {
      const forge = await clientOf(token, { origin: `${address}/acme/project.git` });
      const answers = ["owner", "colleague", "stranger"].map((user) => forge.mayWrite(user));
      expect(await Promise.all(answers)).toEqual([true, true, false]);
    }
  });

  test("a collaborator who only reads does not write", async () => {
    const { forgeAs, repository } = await sceneOn(gitea());
    await repository.api("owner", "PUT", "/collaborators/stranger", { permission: "read" });
    for (const asker of ["owner", "colleague"])
      expect(await (await forgeAs(asker)).mayWrite("stranger")).toBe(false);
  });

  test("a repository that only fast-forwards says that a branch is behind", async () => {
    const { forge, commit, allowOnly } = await sceneOn(gitea());
    await allowOnly("fast-forward-only");
    const head = await commit("muster/one", "a.txt", "one");
    await commit("main", "b.txt", "two");
    const proposal = { branch: "muster/one", title: "One", body: "", isDraft: false };
    const { number } = await forge.openPullRequest(proposal);
    expect(await forge.merge(number, head)).toEqual({ outcome: "behind" });
  });

  test.each(["merge", "squash", "rebase", "fast-forward-only"])(
    "one whose base a %s has moved, with no record of that, is closed and counts as merged",
    async (method) => {
      const { forge, commit, allowOnly, repository } = await sceneOn(gitea());
      await allowOnly(method);
      const head = await commit("muster/one", "a.txt", "one");
      const proposal = { branch: "muster/one", title: "One", body: "Words.", isDraft: false };
      const { number } = await forge.openPullRequest(proposal);
      const checkout = makeCheckout();
      gitea().logIn(checkout);
      checkout.git("fetch", "-q", repository.url, head);
      const remade = (...parents) =>
        checkout.git(
          "commit-tree",
          "-m",
          "One",
          ...parents.flatMap((id) => ["-p", id]),
          `${head}^{tree}`,
        );
      const tips = { merge: remade(`${head}^`, head), squash: remade(`${head}^`) };
      const tip = tips[method] ?? head;
      checkout.git("push", "-q", repository.url, `${tip}:refs/heads/main`);

      expect(await forge.merge(number, head)).toEqual({ outcome: "merged", wasInBase: true });
      expect(await forge.readPullRequest(number)).toMatchObject({
        state: "merged",
        body: expect.stringMatching(/^Words\.\n.*its base has all of its changes/s),
      });
      expect(checkout.git("ls-remote", repository.url, "refs/heads/main")).toContain(tip);
    },
  );

  test("a failed job of Actions has its log", async () => {
    const { forge, commit, repository } = await sceneOn(gitea());
    const workflow = "on: push\njobs:\n  lint:\n    runs-on: here\n    steps: [{run: make}]\n";
    const head = await commit("main", ".gitea/workflows/ci.yml", workflow);
    await failJob(gitea().address, repository, "lint is red");
    const [result] = await forge.ciOf(head);
    expect(result).toMatchObject({ state: "red", url: expect.stringMatching(/^http/) });
    expect(await forge.logOf(result)).toContain("lint is red");
  });

  test("a run needs a login and a push first, and goes from a fork over SSH to its parent", async () => {
    const { address, sshPort, tokens, request } = gitea();
    const world = await makeLibrary({ root: [write("a.txt", "one")] });
    const { git, env, root } = world;
    const upstream = await gitea().host(world);
    const settings = { pr: true, review: false, forge: "gitea", forge_url: address };
    const refusal = (words) => ({ kind: "input", message: expect.stringContaining(words) });
    env.GITEA_TOKEN = "0".repeat(40);
    await expect(world.start(settings)).rejects.toMatchObject(refusal("refused the token"));
    env.GITEA_TOKEN = tokens.owner;
    git("config", "--global", "--unset", "credential.helper");
    await expect(world.start(settings)).rejects.toMatchObject(refusal("needs a push to origin"));
    gitea().logIn(world, "stranger");
    await expect(world.start(settings)).rejects.toMatchObject(refusal("may not push to owner/"));
    expect(world.model.requests).toEqual([]);

    const fork = await upstream.fork("stranger");
    const key = join(root, "key");
    execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", key]);
    await request("stranger", "POST", "/user/keys", {
      title: "key",
      key: world.read(`${key}.pub`),
    });
    const options = `IdentityFile ${key}\nStrictHostKeyChecking no\nUserKnownHostsFile /dev/null`;
    writeFiles(root, { ssh: `Host forge\nHostName 127.0.0.1\nPort ${sshPort}\n${options}\n` });
    git("config", "core.sshCommand", `ssh -F ${join(root, "ssh")}`);
    git("remote", "set-url", "origin", `git@forge:${fork.path}.git`);
    const { pr, branch } = await world.run(settings);

    expect(await upstream.api("owner", "GET", "/pulls")).toMatchObject([
      { html_url: pr, base: { ref: "main" }, head: { repo: { full_name: fork.path } } },
    ]);
    expect(await fork.textAt(branch, "a.txt")).toBe("one");
    expect(JSON.stringify(await world.events())).not.toContain(tokens.stranger);
  });
});
