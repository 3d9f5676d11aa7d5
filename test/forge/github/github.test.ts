import { describe, expect, test } from "vitest";
import { failure, Reply } from "../../support/github/routes.ts";
import { PROPOSAL, startProject, startPullRequest } from "./scene.ts";

const BOT = "github-actions[bot]";
const shown = (results) => results.map(({ name, state }) => `${name}: ${state}`);
const refusing = (part, status, message) => (asked) =>
  asked.route.includes(part) ? failure(status, message) : undefined;

describe("CI", () => {
  test("check runs and statuses count together, and skipped or neutral ones are green", async () => {
    const { forge, repository, commit } = await startProject();
    for (const result of ["skipped", "neutral", "timed_out", "cancelled", "queued"]) {
      repository.addCheck(commit, result, result);
    }
    repository.setStatus(commit, { context: "Jenkins", state: "pending" });
    repository.setStatus(commit, { context: "jenkins", state: "error" });
    expect(shown(await forge.ciOf(commit))).toEqual([
      "skipped: green",
      "neutral: green",
      "timed_out: red",
      "cancelled: red",
      "queued: pending",
      "jenkins: red",
    ]);
  });

  test("a check or a workflow named muster is not taken for Muster's own status", async () => {
    const { forge, repository, commit } = await startProject();
    repository.addRun(commit, "muster", "startup_failure");
    repository.addCheck(commit, "muster", "failure");
    expect(shown(await forge.ciOf(commit))).toEqual(["muster (job): red", "muster (job): red"]);
  });

  test("a workflow's new run replaces all of its old one, and nothing of another workflow", async () => {
    const { forge, repository, commit } = await startProject();
    repository.addJob(repository.addRun(commit, "CI", "cancelled"), "test (matrix)", "cancelled");
    repository.addJob(repository.addRun(commit, "Docs", "failure"), "test", "failure");
    repository.addJob(repository.addRun(commit, "CI", "success"), "test", "success");
    expect(shown(await forge.ciOf(commit))).toEqual(["Docs / test: red", "CI / test: green"]);
  });

  test("a job or a check that fails again has a new id", async () => {
    const { forge, repository, commit } = await startProject();
    const run = repository.addRun(commit, "CI", "failure");
    repository.addJob(run, "test", "failure");
    const check = repository.addCheck(commit, "lint", "failure");
    const before = await forge.ciOf(commit);
    repository.addJob(run, "test", "failure");
    check.started_at = "2027-01-01T00:00:00Z";
    const after = await forge.ciOf(commit);
    expect(shown(after)).toEqual(shown(before));
    expect(new Set([...before, ...after].map(({ id }) => id)).size).toBe(4);
  });

  test("a workflow tells what its jobs cannot: held, broken, or between two jobs", async () => {
    const { forge, repository, commit } = await startProject();
    repository.addRun(commit, "Held", "action_required");
    repository.addRun(commit, "Broken", "startup_failure");
    repository.addJob(repository.addRun(commit, "Staged", "in_progress"), "build", "success");
    expect(await forge.ciOf(commit)).toMatchObject([
      { name: "Held", state: "pending", isHeld: true },
      { name: "Broken", state: "red", summary: "startup failure" },
      { name: "Staged / build", state: "green" },
      { name: "Staged", state: "pending" },
    ]);
  });

  test("a job that may fail is green, but not a red report that a step has filed", async () => {
    const { forge, repository, commit } = await startProject();
    const run = repository.addRun(commit, "CI", "success");
    const { app } = repository.addJob(run, "nightly", "failure");
    repository.addCheck(commit, "report", "failure", { app, suite: run.check_suite_id });
    expect(shown(await forge.ciOf(commit))).toEqual(["CI / nightly: green", "report: red"]);
  });

  test("the 101st check is found, though the first hundred were seen before", async () => {
    const { forge, repository, commit, github } = await startProject();
    for (let n = 0; n < 100; n++) repository.addCheck(commit, `check ${n}`, "success");
    await forge.ciOf(commit);
    await forge.ciOf(commit);
    expect(github.exchanges.slice(3).map(({ status }) => status)).toEqual([304, 304, 304]);
    repository.addCheck(commit, "last", "failure");
    expect(await forge.ciOf(commit)).toHaveLength(101);
  });

  test("a token that may read only the jobs, or only the checks, still sees Actions", async () => {
    const { forge, repository, commit, github } = await startProject();
    repository.addJob(repository.addRun(commit, "CI", "failure"), "test", "failure");
    repository.addJob(repository.addRun(commit, "Docs", "success"), "test", "success");
    github.intercept = refusing(
      "check-runs",
      403,
      "Resource not accessible by personal access token",
    );
    expect(shown(await forge.ciOf(commit))).toEqual(["CI / test: red", "Docs / test: green"]);
    github.intercept = refusing("actions", 403, "Resource not accessible by integration");
    expect(shown(await forge.ciOf(commit))).toEqual(["test: red", "test: green"]);
    github.intercept = refusing("/", 403, "Resource not accessible by integration");
    await expect(forge.ciOf(commit)).rejects.toThrow(
      "Let it read actions, checks and commit statuses",
    );
  });

  test("a job's log comes through its redirect, ends at its error, and names files and lines", async () => {
    const { forge, repository, commit } = await startProject();
    const lines = [
      "early",
      ...Array(40_000).fill("passing"),
      "FAIL sum",
      "##[error]exit 1",
      "Cleaning up",
    ];
    const log = lines.map((line) => `2026-01-01T00:00:00.1234567Z ${line}\r\n`).join("");
    const annotations = [
      { path: "sum.mjs", start_line: 3, annotation_level: "failure", message: "It subtracts." },
      { path: ".github", start_line: 1, annotation_level: "warning", message: "Old action." },
    ];
    const run = repository.addRun(commit, "CI", "failure");
    repository.addJob(run, "test", "failure", { log, annotations });
    const told = await forge.logOf((await forge.ciOf(commit))[0]);
    expect(told).toMatch(
      /\npassing\nFAIL sum\n##\[error]exit 1\n\nsum.mjs:3: error: It subtracts.$/,
    );
    expect(told).not.toContain("early");
  });

  test("another app's check has its output for a log, and a job whose log has gone has none", async () => {
    const { forge, repository, commit } = await startProject();
    repository.addJob(repository.addRun(commit, "CI", "failure"), "test", "failure");
    const output = { title: "2 problems", summary: "In short", text: "At length" };
    repository.addCheck(commit, "lint", "failure", { output });
    const [job, check] = await forge.ciOf(commit);
    expect([await forge.logOf(job), check.summary, await forge.logOf(check)]).toEqual([
      undefined,
      "2 problems",
      "In short\n\nAt length",
    ]);
  });
});

describe("remarks", () => {
  test("a comment on a line that has changed shows that line, and claims no number", async () => {
    const { forge, repository } = await startPullRequest();
    const diff_hunk = "@@ -1 +1 @@\n-a + b\n+a - b";
    repository.review("colleague", 1, "COMMENTED", "", [
      { path: "a.txt", body: "Why minus?", original_line: 1, diff_hunk },
      { path: "a.txt", body: "Rename this file.", line: 1, subject_type: "file" },
    ]);
    const place = { path: "a.txt", line: null };
    expect(await forge.remarksOnPullRequest(1)).toMatchObject([
      { text: expect.stringMatching(/^Why minus\?\n.*\n-a \+ b\n\+a - b$/s), place },
      { text: "Rename this file.", place },
    ]);
  });

  test("a review that is sent during a look is heard whole at the next", async () => {
    const { forge, repository, github } = await startPullRequest();
    github.intercept = ({ route }) => {
      if (!route.endsWith("{pull_number}/comments") || repository.pulls[0].pull.reviews[0]) return;
      repository.review("colleague", 1, "COMMENTED", "Hm", [
        { path: "a.txt", line: 1, body: "So" },
      ]);
    };
    expect(await forge.remarksOnPullRequest(1)).toEqual([]);
    expect(await forge.remarksOnPullRequest(1)).toMatchObject([{ text: "Hm" }, { text: "So" }]);
  });

  test("bots and deleted accounts are told apart from people", async () => {
    const { forge, repository } = await startPullRequest();
    repository.comment(BOT, 1, "Beep");
    repository.comment("gone", 1, "Bye").user = null;
    expect(await forge.remarksOnPullRequest(1)).toMatchObject([
      { author: BOT, isBot: true },
      { author: "ghost", isBot: false },
    ]);
  });

  test("from a fork, the repository's owner and reviewers who may write are known to", async () => {
    const { forgeAs, repository } = await startPullRequest();
    for (let n = 0; n < 100; n++) repository.review("passer-by", 1, "COMMENTED", "Nice");
    repository.review("colleague", 1, "CHANGES_REQUESTED", "No");
    const forge = await forgeAs("stranger");
    await forge.remarksOnPullRequest(1);
    const verdicts = await Promise.all(["Owner", "colleague", "passer-by"].map(forge.mayWrite));
    expect(verdicts).toEqual([true, true, false]);
  });
});

describe("pull requests", () => {
  test("where there are no drafts, the title says that the work is unfinished", async () => {
    const { forge, repository } = await startProject();
    repository.settings.hasDrafts = false;
    const head = repository.commit("work", { "a.txt": "one\n" });
    const draft = { ...PROPOSAL, isDraft: true };
    const open = await forge.openPullRequest(draft);
    const titles = [repository.pulls[0].title];
    expect([open.isDraft, (await forge.merge(1, head)).outcome]).toEqual([true, "refused"]);
    for (const proposal of [PROPOSAL, draft, draft]) {
      await forge.updatePullRequest(open, proposal);
      titles.push(repository.pulls[0].title);
    }
    expect(titles).toEqual(["[Draft] Add", "Add", "[Draft] Add", "[Draft] Add"]);
  });

  test("one from an organisation's own fork is not confused with the same branch at home", async () => {
    const { forgeAs, repository, github } = await startPullRequest();
    const fork = github.addRepository("owner/copy", repository);
    const forge = await forgeAs("colleague", fork);
    expect(await forge.findPullRequest("work")).toBeUndefined();
    await forge.openPullRequest(PROPOSAL);
    expect(repository.pulls[1].pull.from).toBe(fork);
    expect(await forge.findPullRequest("work")).toMatchObject({ number: 2 });
  });

  test("text that is too long for GitHub is cut, and keeps its end", async () => {
    const { forge, repository } = await startProject();
    const head = repository.commit("work", { "a.txt": "one\n" });
    const long = `${"word ".repeat(20_000)}<!-- muster -->`;
    await forge.openPullRequest({ ...PROPOSAL, title: long, body: long });
    await forge.comment(1, long);
    await forge.setStatus(head, { state: "green", text: `🎉 ${long}` });
    const [{ body, comments }] = repository.pulls;
    expect([body, comments[0].body].map((text) => text.slice(-15))).toEqual(
      Array(2).fill("<!-- muster -->"),
    );
    expect(repository.statuses).toHaveLength(1);
  });

  test("a label with a comma is one label", async () => {
    const { forge, repository } = await startProject();
    repository.addIssue("owner", { title: "Both", labels: ["a", "b"] });
    repository.addIssue("owner", { title: "One", labels: ["A,b"] });
    expect(await forge.issuesLabelled("a,b")).toMatchObject([{ title: "One", body: "" }]);
  });

  test("only an upload is asked for, not any page of the forge", async () => {
    const { forge, github } = await startProject();
    const paths = ["/api/v3/user", "/user-attachments/../api/v3/user", "/owner/project/issues/1"];
    for (const path of paths)
      expect(await forge.download(github.origin + path, 99)).toBeUndefined();
    expect(github.exchanges).toEqual([]);
  });
});

describe("merging", () => {
  const onlyBy = (...allowed_merge_methods) => ({
    type: "pull_request",
    parameters: { allowed_merge_methods },
  });

  test.each([
    ["the usual method", { usualMethod: "rebase" }, "rebase"],
    ["a linear history", { hasLinearHistory: true }, "squash"],
    [
      "all rulesets",
      { rules: [{ type: "required_linear_history" }, onlyBy("merge", "rebase")] },
      "rebase",
    ],
  ])("the method follows %s", async (_, settings, method) => {
    const { forge, repository, head, pull } = await startPullRequest();
    Object.assign(repository.settings, settings);
    expect([await forge.merge(1, head), pull.mergedBy]).toEqual([{ outcome: "merged" }, method]);
  });

  test("an admin waits for the rules like anyone else, and while GitHub works them out", async () => {
    const { forge, repository, head, pull } = await startPullRequest();
    repository.settings.approvals = 1;
    expect((await forge.merge(1, head)).reason).toContain("ask for an approval");
    pull.isUnknown = true;
    expect((await forge.merge(1, head)).reason).toContain("still working out");
    expect(pull.mergedBy).toBeUndefined();
  });

  test("a push just before the merge is not merged", async () => {
    const { forge, repository, head, github } = await startPullRequest();
    github.intercept = ({ route }) => {
      if (route.startsWith("PUT")) repository.commit("work", { "a.txt": "two\n" });
    };
    expect(await forge.merge(1, head)).toEqual({ outcome: "head-moved" });
  });

  test("a merge queue is joined once, and after a removal only with a new commit", async () => {
    const { forge, repository, head, pull, github } = await startPullRequest();
    const joined = () =>
      github.exchanges.filter(({ body }) => body?.query?.includes("enqueue")).length;
    repository.settings.hasQueue = true;
    await forge.merge(1, head);
    expect([(await forge.merge(1, head)).reason, joined()]).toEqual([
      "It is in the merge queue.",
      1,
    ]);
    Object.assign(pull, { isQueued: false, leftQueue: "failed checks" });
    expect([(await forge.merge(1, head)).reason, joined()]).toEqual([
      expect.stringContaining("failed checks"),
      1,
    ]);
    const mended = repository.commit("work", { "a.txt": "two\n" });
    await forge.merge(1, mended);
    expect([joined(), pull.mergedBy]).toEqual([2, undefined]);
    repository.merge(repository.pulls[0], "squash");
    expect(await forge.merge(1, mended)).toEqual({ outcome: "merged" });
  });
});

describe("trouble", () => {
  test("the hourly limit is waited out, with no request meanwhile", async () => {
    const { forge, github } = await startProject();
    github.failOnce(403, "API rate limit exceeded for user ID 1.", {
      date: "Thu, 01 Jan 2026 00:00:00 GMT",
      "x-ratelimit-remaining": "0",
      "x-ratelimit-reset": String(Date.UTC(2026, 0, 1, 0, 20) / 1000),
    });
    await expect(forge.readIssue(1)).rejects.toMatchObject({
      trouble: "away",
      retryAfterMs: 1_200_000,
    });
    await expect(forge.readIssue(1)).rejects.toMatchObject({ trouble: "away" });
    expect(github.exchanges).toHaveLength(1);
  });

  test("GraphQL's limit, which comes as a success, is a wait too", async () => {
    const { forge, github, commit } = await startProject();
    const errors = [{ type: "RATE_LIMITED", message: "API rate limit exceeded" }];
    github.intercept = () => new Reply(200, { errors });
    await expect(forge.merge(1, commit)).rejects.toMatchObject({ trouble: "away" });
  });

  test("a web page in place of the API is named, and a list is not followed elsewhere", async () => {
    const { forge, github } = await startProject();
    github.intercept = () => new Reply(200, "<h1>Sign in</h1>", { "content-type": "text/html" });
    await expect(forge.issuesLabelled("a")).rejects.toThrow("answers with a web page");
    github.intercept = () => new Reply(200, [], { link: `<${github.storage}/2>; rel="next"` });
    await expect(forge.issuesLabelled("a")).rejects.toThrow(
      `continues a list at ${github.storage}`,
    );
  });

  test("the token of Actions, which is no user's, will do", async () => {
    const { forgeAs } = await startProject();
    expect(await (await forgeAs(BOT)).requireLogin()).toBeUndefined();
  });

  test.each([
    [
      "lacks the scope repo",
      () => new Reply(200, { private: true }, { "x-oauth-scopes": "gist, public_repo" }),
    ],
    ["cannot see owner/project", () => failure(404, "Not Found")],
    ["SAML", () => failure(403, "Resource protected by organization SAML enforcement.")],
    [
      "cannot read the pull requests",
      refusing("pulls", 403, "Resource not accessible by integration"),
    ],
  ])("a login that will not do is told: %s", async (words, intercept) => {
    const { forge, github } = await startProject();
    github.intercept = intercept;
    const trouble = { trouble: "auth", message: expect.stringContaining(words) };
    await expect(forge.requireLogin()).rejects.toMatchObject(trouble);
  });
});
