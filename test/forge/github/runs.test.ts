import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { addGitHub, logInWithGh } from "../../support/github/checkout.ts";
import { failure } from "../../support/github/routes.ts";
import { tokenOf } from "../../support/github/stand-in.ts";
import { makeLibrary } from "../../support/library.ts";
import { say, write } from "../../support/model-server.ts";
import { until } from "../../support/muster.ts";
import { needs } from "../../support/needs.ts";
import { tempFolder } from "../../support/temp.ts";

const done = say("Done.");

async function setUp(root) {
  const world = await makeLibrary({ root });
  return { ...world, ...(await addGitHub(world)) };
}

test("an issue is followed through red CI and a review to its merge", async () => {
  const { muster, settings, model, repository } = await setUp(
    ["a.txt", "lint.txt", "docs.txt"].flatMap((file) => [write(file, "x\n"), done]),
  );
  repository.settings.methods = ["squash"];
  const issue = repository.addIssue("stranger", { title: "Greet", body: "Please." });
  const following = { pr: true, merge: true, poll: "0.2s", review: false };
  const started = await muster.start({ issue: "1", settings: { ...settings, ...following } });
  const ended = muster.wait(started);
  const ci = async (file, result, more?) => {
    const branch = () => repository.pulls[0]?.pull.branch;
    const isThere = () => branch() && repository.git(["ls-tree", branch(), file]) !== "";
    await until(`${file} is in the pull request`, isThere);
    repository.addJob(
      repository.addRun(repository.tip(branch()), "CI", result),
      "lint",
      result,
      more,
    );
  };
  repository.addCheck(repository.tip("main"), "lint", "success");

  await until("the pull request is open", () => repository.pulls[0]);
  repository.addRun(repository.pulls[0].pull.head, "CI", "action_required");
  await until("the held workflow is named", async () =>
    JSON.stringify(await muster.status()).includes("a maintainer to let CI run: CI"),
  );
  await ci("a.txt", "failure", { log: "2026-01-01T00:00:00.0Z ##[error]LINT-IS-RED\n" });
  repository.comment("stranger", 2, "STRANGERS-ORDER");
  await ci("lint.txt", "success");
  const onLine = [{ path: "a.txt", line: 1, body: "NAME-THIS" }];
  repository.review("colleague", 2, "CHANGES_REQUESTED", "NEEDS-DOCS", onLine);
  await ci("docs.txt", "success");
  repository.review("colleague", 2, "APPROVED", "");

  expect((await ended).pullRequest).toMatchObject({ state: "merged", number: 2, rounds: 2 });
  const heard = JSON.stringify(model.requests.at(-1).body);
  const parts = ["LINT-IS-RED", "NEEDS-DOCS", "NAME-THIS", "STRANGERS-ORDER", tokenOf("owner")];
  expect(parts.map((part) => heard.split(part).length - 1)).toEqual([1, 1, 1, 0, 0]);
  const [{ pull, comments }] = repository.pulls;
  expect(comments.filter(({ user }) => user.login === "owner")).toHaveLength(2);
  expect([pull.mergedBy, issue.state]).toEqual(["squash", "closed"]);
  expect(repository.git(["show", "main:docs.txt"])).toBe("x");
});

test("a fork's branch is proposed to upstream as OWNER:branch", async () => {
  const { run, git, env, github, repository } = await setUp([write("a.txt", "one")]);
  const fork = github.addRepository("stranger/project", repository);
  git("remote", "rename", "origin", "upstream");
  git("remote", "add", "origin", `${fork.url}.git`);
  env.GH_ENTERPRISE_TOKEN = tokenOf("stranger");
  const { status, pr, branch } = await run({ pr: true, review: false });
  expect([status, pr, repository.tip(branch)]).toEqual(["done", `${repository.url}/pull/1`, ""]);
  expect(github.exchanges.find(({ status }) => status === 201).body.head).toBe(
    `stranger:${branch}`,
  );
});

test("a job's token that may only push and open pull requests is enough for --pr", async () => {
  const { run, env, github, repository } = await setUp([write("a.txt", "one")]);
  env.GH_ENTERPRISE_TOKEN = tokenOf("github-actions[bot]");
  github.intercept = ({ route }) =>
    /statuses|check-runs|actions/.test(route)
      ? failure(403, "Resource not accessible by integration")
      : undefined;
  const ended = await run({ pr: true, review: false });
  expect(ended).toMatchObject({ status: "done", pr: `${repository.url}/pull/1`, decisions: [] });
});

test("a draft is updated and marked ready with a gh whose `pr edit` fails", async () => {
  const { run, resume, env, repository } = await setUp([
    write("a.txt", "bad"),
    done,
    write("a.txt", "good"),
  ]);
  const bin = tempFolder();
  const script = `#!/bin/sh
    [ "$1 $2" = "auth token" ] && echo ${tokenOf("owner")} && exit
    echo "GraphQL: Projects (classic) is being deprecated" >&2; exit 1`;
  writeFileSync(join(bin, "gh"), script, { mode: 0o755 });
  Object.assign(env, { PATH: `${bin}:${env.PATH}`, GH_ENTERPRISE_TOKEN: "" });
  await run({ pr: true, check: ["grep good a.txt"], max_fixes: 0, review: false });
  const draft = repository.pulls[0].body;
  await resume();
  expect(repository.pulls).toMatchObject([{ pull: { isDraft: false } }]);
  expect(repository.pulls[0].body).not.toBe(draft);
});

needs("gh").test("the real gh's login opens a pull request, with colours forced on", async () => {
  const { run, env, repository } = await setUp([write("a.txt", "one")]);
  logInWithGh(env, env.GH_HOST, env.GH_ENTERPRISE_TOKEN);
  Object.assign(env, { GH_HOST: "", GH_ENTERPRISE_TOKEN: "", CLICOLOR_FORCE: "1" });
  expect((await run({ pr: true, review: false })).pr).toBe(`${repository.url}/pull/1`);
});
