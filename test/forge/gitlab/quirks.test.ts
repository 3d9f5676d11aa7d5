import { describe, expect, test } from "vitest";
import { connect } from "../../../src/forge/gitlab/gitlab.ts";
import { ROLES } from "../../support/gitlab/project.ts";
import { checkoutOf, gitlabScene, proposal, withRequest } from "../../support/gitlab/scene.ts";
import { tokenOf } from "../../support/gitlab/stand-in.ts";
import { until } from "../../support/muster.ts";

const statesOf = (results) => Object.fromEntries(results.map(({ name, state }) => [name, state]));
const trouble = (kind, message) => ({ trouble: kind, message: expect.stringMatching(message) });

describe("the login", () => {
  test.each([
    [{}, /GITLAB_TOKEN is not set/],
    [{ CI_JOB_TOKEN: "job" }, /A CI job token cannot open a merge request/],
    [{ CI_JOB_TOKEN: "job", GITLAB_TOKEN: "job" }, /A CI job token cannot/],
    [{ GITLAB_TOKEN: "glcbt-64_abc" }, /A CI job token cannot/],
  ])("with %o is refused before anything is sent", async (env, message) => {
    const { clientWith, server } = await gitlabScene();
    await expect(clientWith(env).requireLogin()).rejects.toMatchObject(trouble("auth", message));
    expect(server.exchanges).toEqual([]);
  });

  test("needs the scope api, the role Developer and a project that takes merge requests", async () => {
    const { server, project, forgeAs } = await gitlabScene();
    const logIn = async (user) => (await forgeAs(user)).requireLogin();
    project.members.stranger = ROLES.reporter;
    await expect(logIn("stranger")).rejects.toMatchObject(trouble("auth", /role Developer/));
    for (const scopes of [["read_api"], ["write_repository"]]) {
      server.users.owner.scopes = scopes;
      await expect(logIn("owner")).rejects.toMatchObject(trouble("auth", /lacks .*scope/));
    }
    server.users.colleague.scopes = undefined;
    expect(await logIn("colleague")).toBe("colleague");
    project.settings.archived = true;
    await expect(logIn("colleague")).rejects.toMatchObject(trouble("refused", /archived/));
  });

  test("finds a project in a subgroup of a GitLab that is served from a folder", async () => {
    const { server, project } = await gitlabScene("/gitlab");
    const settings = { forge: "gitlab", forge_url: server.address };
    const forge = await checkoutOf(project, "owner").forge(settings);
    expect(await forge.requireLogin()).toBe("owner");
  });

  test("says so of a project that it cannot see", async () => {
    const { project } = await gitlabScene();
    const checkout = checkoutOf(project, "owner");
    project.path = "moved/project";
    await expect(checkout.forge({ forge: "gitlab" })).rejects.toMatchObject(
      trouble("auth", /has no project group\/subgroup\/project that GITLAB_TOKEN may see/),
    );
  });
});

describe("people", () => {
  test("may write from the role Developer up, also by inheritance, unless they are blocked", async () => {
    const { server, project, forge } = await gitlabScene();
    project.members.stranger = ROLES.reporter;
    server.addUser("gone", { state: "blocked" });
    project.members.gone = ROLES.maintainer;
    const names = ["owner", "Colleague", "stranger", "gone", "nobody", ""];
    expect(await Promise.all(names.map(forge.mayWrite))).toEqual([
      true,
      true,
      false,
      false,
      false,
      false,
    ]);
  });

  test("are heard in the order in which they wrote, without system notes and internal ones", async () => {
    const { server, project, forge, request } = await withRequest();
    server.addUser("project_7_bot_1f", { isBot: true });
    const removed = { position_type: "text", new_path: "a.txt", old_line: 3, new_line: null };
    const { thread } = project.addNote(request, "colleague", "First", { position: removed });
    project.addNote(request, "project_7_bot_1f", "Second");
    project.addNote(request, "owner", "added 1 commit", { system: true });
    project.addNote(request, "owner", "Our secret", { internal: true });
    project.addNote(request, "owner", "Third", { thread, position: removed });
    const place = { path: "a.txt", line: null };
    expect(await forge.remarksOnPullRequest(1)).toMatchObject([
      { text: "First", isBot: false, place },
      { text: "Second", isBot: true },
      { text: "Third", isBot: false, place },
    ]);
  });

  test("make a new request for changes each time, and none by writing its words", async () => {
    const { project, forge, request } = await withRequest();
    const verdicts = async () => (await forge.remarksOnPullRequest(1)).filter((it) => it.verdict);
    project.addNote(request, "colleague", "requested changes");
    expect(await verdicts()).toEqual([]);
    request.review("colleague", "requested_changes");
    const [first] = await verdicts();
    expect(await verdicts()).toEqual([first]);
    request.review("colleague", "unreviewed");
    expect(await verdicts()).toEqual([]);
    request.review("colleague", "requested_changes");
    expect(await verdicts()).toEqual([{ ...first, id: expect.not.stringMatching(first.id) }]);
  });
});

describe("text", () => {
  const ACTIONS = "/close\nDone.\r\n/MERGE\r\n\r/approve \n```\n/label ~x\n```\n/assign @owner";

  test("runs no quick action from a description or a comment", async () => {
    const { project, forge, open } = await withRequest({ body: ACTIONS });
    await forge.updatePullRequest(open, { ...proposal, body: ACTIONS });
    await forge.comment(1, ACTIONS);
    expect(project.quickActions).toEqual([]);
    const [{ text }] = await forge.remarksOnPullRequest(1);
    expect(text.split(/\s+/).join(" ").trim()).toBe(ACTIONS.split(/\s+/).join(" "));
    project.addNote(project.requests[0], "owner", ACTIONS);
    expect(project.quickActions).toHaveLength(5);
  });

  test("runs those of the repository's template, and leaves paths alone", async () => {
    const body = "/usr/bin/env\n// a comment\n/label ~bug\n/label ~urgent";
    const { project, open } = await withRequest({ body, template: "## Why\r\n/label ~bug\r\n" });
    expect(project.quickActions).toEqual(["/label ~bug"]);
    expect(open.body).toBe("/usr/bin/env\n// a comment\n /label ~urgent");
  });

  test("makes no draft of a title that starts like one, and fits a long one", async () => {
    const { forge, open, request } = await withRequest({
      title: `[Draft] draft: ${"x".repeat(300)}`,
    });
    expect(open.isDraft).toBe(false);
    await forge.updatePullRequest(open, { ...proposal, isDraft: true });
    expect(request.title).toMatch(/^Draft: x{247}…$/);
  });
});

describe("issues", () => {
  test("with the label Any are only those that have it", async () => {
    const { forge, openIssue } = await gitlabScene();
    for (const label of ["bug", "Any"]) await openIssue("owner", { title: label, labels: [label] });
    expect(await forge.issuesLabelled("Any")).toMatchObject([{ title: "Any", body: "" }]);
  });

  test("give the project's own uploads by each form of address, and no other's", async () => {
    const { server, project, forge, upload } = await gitlabScene("/gitlab");
    const path = await upload(1, Buffer.from("picture"));
    for (const folder of ["", project.url, `${server.address}/-/project/${project.id}`])
      expect(Buffer.from(await forge.download(folder + path, 100)).toString()).toBe("picture");
    const asked = server.exchanges.length;
    for (const other of [
      `${server.address}/other/project${path}`,
      path.replace(/[^/]+$/, "%2e%2e"),
    ])
      expect(await forge.download(other, 100)).toBeUndefined();
    expect(server.exchanges).toHaveLength(asked);
  });
});

describe("pipelines", () => {
  test("count each job by its state and by whether it may fail", async () => {
    const { project, forge, head } = await withRequest();
    const pipeline = project.addPipeline(head);
    const states = ["success", "skipped", "failed", "canceled", "manual", "created", "running"];
    for (const state of states) {
      project.addJob(pipeline, state, state);
      project.addJob(pipeline, `optional ${state}`, state, { allow_failure: true });
    }
    const results = await forge.ciOf(head);
    const named = (state) => results.filter((it) => it.state === state).map(({ name }) => name);
    expect(named("red")).toEqual(["failed", "canceled"]);
    expect(named("pending")).toEqual([
      "manual",
      "created",
      "optional created",
      "running",
      "optional running",
    ]);
    expect(results).toHaveLength(14);
  });

  test("keep a job named muster apart from Muster's own status", async () => {
    const { project, forge, head } = await withRequest();
    project.addJob(project.addPipeline(head), "muster", "failed");
    expect(statesOf(await forge.ciOf(head))).toEqual({ "muster (job)": "red" });
  });

  test("give the newest try of a job, and the end of its log", async () => {
    const { project, forge, head } = await withRequest();
    project.addJob(project.addPipeline(head), "superseded", "canceled");
    const pipeline = project.addPipeline(head);
    const log = `${"noise\n".repeat(1e6)}THE END`;
    project.addJob(pipeline, "test", "failed", { log, failure_reason: "script_failure" });
    const [red] = await forge.ciOf(head);
    expect(red).toMatchObject({ name: "test", state: "red", summary: "failed: script_failure" });
    expect((await forge.logOf(red)) === log.slice(-4e6)).toBe(true);
    project.addJob(pipeline, "test", "running", { stage: "external" });
    const again = await forge.ciOf(head);
    expect(again).toMatchObject([{ state: "pending", id: expect.not.stringMatching(red.id) }]);
    expect(await forge.logOf(again[0])).toBeUndefined();
  });

  test("of the merge request outrank the branch's, even a later one", async () => {
    const { project, forge, head, request } = await withRequest();
    project.addJob(request.addPipeline("head"), "test", "failed");
    const ofBranch = project.addPipeline(head);
    for (const name of ["test", "lint"]) project.addJob(ofBranch, name, "success");
    expect(statesOf(await forge.ciOf(head))).toEqual({ test: "red", lint: "green" });
  });

  test("take in a child's jobs, but of another project only the outcome", async () => {
    const { server, project, forge, head } = await withRequest();
    const pipeline = project.addPipeline(head);
    const child = project.addPipeline(head, { source: "parent_pipeline" });
    project.addJob(child, "test", "failed", { log: "IN THE CHILD" });
    const foreign = server.addProject("group/deploy").addPipeline("0".repeat(40));
    project.addJob(pipeline, "web", "success", { kind: "bridge", child });
    project.addJob(pipeline, "extra", "failed", { kind: "bridge", child, allow_failure: true });
    project.addJob(pipeline, "deploy", "running", { kind: "bridge", child: foreign });
    project.addJob(pipeline, "generated", "failed", { kind: "bridge" });
    const results = await forge.ciOf(head);
    expect(statesOf(results)).toEqual({
      "web / test": "red",
      extra: "green",
      deploy: "pending",
      generated: "red",
    });
    expect(await forge.logOf(results.find(({ name }) => name === "web / test"))).toBe(
      "IN THE CHILD",
    );
  });

  test("that fail before they have a job are red, with the reason", async () => {
    const { project, forge, head } = await withRequest();
    project.addPipeline(head, { yaml_errors: "jobs:test config is invalid" });
    expect(await forge.ciOf(head)).toMatchObject([
      { state: "red", summary: "jobs:test config is invalid" },
    ]);
  });

  test("for merged results count for the head that they merged, and for no later one", async () => {
    const { project, forge, head, request, commit } = await withRequest();
    project.settings.merge_pipelines_enabled = true;
    const pipeline = request.addPipeline("merge");
    project.addJob(pipeline, "test", "success");
    await forge.setStatus(head, { state: "green", text: "Checked" });
    expect(project.pipelines).toEqual([pipeline]);
    expect(statesOf(await forge.ciOf(head))).toEqual({ test: "green", muster: "green" });
    expect(await forge.ciOf(await commit("branch", "b.txt", "b"))).toEqual([]);
  });

  test("are not asked for in a project that has turned them off", async () => {
    const { project, forge, head } = await withRequest();
    project.settings.jobs_enabled = false;
    expect(await forge.ciOf(head)).toEqual([]);
  });
});

describe("Muster's status", () => {
  test("waits for the pipeline that a push starts, and joins it", async () => {
    const { server, project, forge, head } = await withRequest();
    project.addPipeline(project.tip("main"), { ref: "main" });
    const setting = forge.setStatus(head, { state: "pending", text: "Unchecked" });
    await until("it has looked", () => server.exchanges.some(({ given }) => given.page));
    const pipeline = project.addPipeline(head);
    await setting;
    await forge.setStatus(head, { state: "pending", text: "Unchecked" });
    expect(pipeline.jobs).toMatchObject([{ name: "muster", status: "pending" }]);
    expect(project.pipelines).toHaveLength(2);
  });

  test("never stands in for a pipeline that must succeed", async () => {
    const { server, project, head } = await withRequest();
    project.settings.only_allow_merge_if_pipeline_succeeds = true;
    const runner = { env: { GITLAB_TOKEN: tokenOf("owner") }, hurry: AbortSignal.abort() };
    const { path } = project;
    const hurried = connect({
      runner,
      address: server.address,
      repository: path,
      pushedRepository: path,
    });
    await expect(
      hurried.setStatus(head, { state: "green", text: "Checked" }),
    ).rejects.toMatchObject(trouble("refused", /has no pipeline/));
    expect(await hurried.merge(1, head)).toEqual({
      outcome: "refused",
      reason: "a pipeline must succeed first",
    });
  });
});

describe("a merge", () => {
  test("is squashed where that is the project's default, unless a person unticks it", async () => {
    const { project, forge, commit, methodUsed } = await gitlabScene();
    project.settings.squash_option = "default_on";
    for (const [branch, method] of [
      ["one", "squash"],
      ["two", "merge"],
    ]) {
      await commit(branch, branch, "text");
      const { number, head } = await forge.openPullRequest({ ...proposal, branch });
      if (method === "merge") project.requests[number - 1].squash = false;
      await forge.merge(number, head);
      expect(await methodUsed(number)).toBe(method);
    }
  });

  test("that the account may not make is refused, and is no trouble with the token", async () => {
    const { project, forgeAs, head } = await withRequest();
    project.rules.mayMerge = ROLES.maintainer;
    expect(await (await forgeAs("colleague")).merge(1, head)).toEqual({
      outcome: "refused",
      reason: "the account of GITLAB_TOKEN may not merge into main",
    });
  });

  test("waits while GitLab is checking, and knows of no conflict yet", async () => {
    const { forge, head, request, commit } = await withRequest();
    await commit("main", "a.txt", "other");
    request.isUnchecked = true;
    expect(await forge.readPullRequest(1)).toMatchObject({ hasConflict: false });
    expect((await forge.merge(1, head)).reason).toMatch(/still checking/);
  });

  test("joins the merge train once, whose pipeline then counts", async () => {
    const { project, forge, head, request } = await withRequest();
    Object.assign(project.settings, { merge_pipelines_enabled: true, merge_trains_enabled: true });
    project.addJob(request.addPipeline("merge"), "test", "success");
    const waiting = { outcome: "refused", reason: "it is on the merge train" };
    expect([await forge.merge(1, head), await forge.merge(1, head)]).toEqual([waiting, waiting]);
    expect([request.state, project.pipelines.length]).toEqual(["opened", 2]);
    expect(statesOf(await forge.ciOf(head))).toEqual({ test: "pending" });
    request.merge();
    expect(await forge.merge(1, head)).toEqual({ outcome: "merged" });
  });
});

describe("a fork", () => {
  test("leads upstream unless it says otherwise, and has its pipelines read", async () => {
    const scene = await withRequest();
    const { fork } = await scene.fork();
    const head = fork.commit("branch", "fork.txt", "x");
    const checkout = checkoutOf(fork, "stranger");
    const forge = await checkout.forge({ forge: "gitlab" });
    expect(await forge.findPullRequest("branch")).toBeUndefined();
    const { url } = await forge.openPullRequest(proposal);
    expect(url).toBe(`${scene.project.url}/-/merge_requests/2`);
    expect(await scene.forge.findPullRequest("branch")).toMatchObject({ number: 1 });
    fork.addJob(fork.addPipeline(head), "test", "failed", { log: "IN THE FORK" });
    expect(await forge.logOf((await forge.ciOf(head))[0])).toBe("IN THE FORK");

    fork.settings.mr_default_target_self = true;
    const own = await (await checkout.forge({ forge: "gitlab" })).openPullRequest(proposal);
    expect(own.url).toBe(`${fork.url}/-/merge_requests/1`);
  });
});
