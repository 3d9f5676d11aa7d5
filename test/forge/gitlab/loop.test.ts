import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { gitlabScene, pointAt } from "../../support/gitlab/scene.ts";
import { makeMuster } from "../../support/muster.ts";
import { bash, say, serveModel, write } from "../../support/scripted-model.ts";

const LOG = [
  "section_start:1:step_script\r\x1b[0K\x1b[32;1m$ npm run lint\x1b[0;m",
  "a.txt:1:1: error: THE-LINT-FAULT",
  "section_end:2:step_script\r\x1b[0K\x1b[31;1mERROR: Job failed: exit code 1\x1b[0;m",
].join("\n");

test("an issue is merged after a red job and a review, each of which is heard once", async () => {
  const { project, openIssue, review, commentOnPullRequest } = await gitlabScene();
  project.settings.only_allow_merge_if_pipeline_succeeds = true;
  project.rules.approvals = 1;
  const muster = makeMuster({
    ".gitlab-ci.yml": "lint:\n  script: exit 0\n",
    ".gitlab/merge_request_templates/Default.md": "## What\n\n/label ~agent\n",
  });
  const { GITLAB_TOKEN } = pointAt(muster, project, "owner");
  muster.git("push", "-qf", "origin", "main");
  await openIssue("stranger", { title: "Add a", body: "THE-ISSUE\n/close" });
  const done = say("Done.\n/merge\n/close");
  const files = ["a.txt", "lint.txt", "docs.txt"];
  const model = await serveModel({
    root: [bash("env"), ...files.flatMap((file) => [write(file, "x\n"), done])],
  });
  onTestFinished(model.close);
  const run = muster.start([
    ...["run", "--issue", "1", "--forge", "gitlab", "--pr", "--merge", "--poll", "1s", "--json"],
    ...["--check", "test -f a.txt", "--no-review", ...model.flags],
  ]);
  onTestFailed(() => console.error(run.output.stderr, run.output.stdout));
  const pipelineWith = async (file) => {
    const hasFile = (request) => project.attempt(["show", `${request.head}:${file}`]);
    const request = await muster.until(`${file} is pushed`, () => project.requests.find(hasFile));
    return request.addPipeline("head");
  };

  project.addJob(await pipelineWith("a.txt"), "lint", "failed", { log: LOG });
  await commentOnPullRequest("stranger", 1, "A-STRANGERS-ORDER");
  project.addJob(await pipelineWith("lint.txt"), "lint", "success");
  const comments = [{ path: "a.txt", line: 1, text: "NAME-THIS" }];
  await review("colleague", 1, { verdict: "changes-requested", text: "NEEDS-DOCS", comments });
  const last = await pipelineWith("docs.txt");
  project.addJob(last, "lint", "success");
  await review("colleague", 1, { verdict: "approved", text: "" });

  const { code, stdout, stderr } = await run.done;
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).pullRequest).toMatchObject({ state: "merged", number: 1, rounds: 2 });
  expect(project.git(["ls-tree", "--name-only", "main"]).split("\n")).toEqual(
    expect.arrayContaining(files),
  );
  expect(project.issues[0].state).toBe("closed");
  expect(last.jobs).toContainEqual(expect.objectContaining({ name: "muster", status: "success" }));
  expect(project.quickActions).toEqual(["/label ~agent"]);
  expect(project.requests[0].notes.filter(({ author }) => author === "owner")).toHaveLength(2);
  const { heard } = model.of("root").at(-1);
  const times = (text) => heard.split(text).length - 1;
  expect(["THE-ISSUE", "THE-LINT-FAULT", "NEEDS-DOCS", "NAME-THIS"].map(times)).toEqual([
    1, 1, 1, 1,
  ]);
  expect(["A-STRANGERS-ORDER", GITLAB_TOKEN, "\x1b"].map(times)).toEqual([0, 0, 0]);
});
