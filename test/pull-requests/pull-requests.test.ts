import { expect, test } from "vitest";
import { addGitHub } from "../support/github/checkout.ts";
import { tokenOf } from "../support/github/stand-in.ts";
import { makeLibrary } from "../support/library.ts";
import { call, say, write } from "../support/model-server.ts";

async function setUp(scripts) {
  const world = await makeLibrary(scripts);
  const { github, repository } = await addGitHub(world);
  const pulls = () => repository.pulls.map(({ pull, ...issue }) => ({ ...issue, ...pull }));
  const pushed = (run, file) => repository.git(["show", `muster/${run}:${file}`]);
  return { ...world, github, repository, pulls, pushed };
}

test("a done run opens one pull request with its receipts, and changes update it", async () => {
  const { run, send, pulls, pushed } = await setUp({
    root: [write("a.txt", "one"), say("Fixes #1 ``` @someone"), write("a.txt", "two")],
  });
  const first = await run({ pr: true, check: ["test -s a.txt"] });
  expect(pulls()).toMatchObject([
    { url: first.pr, base: "main", title: "Add a greeting", isDraft: false },
  ]);
  expect(pulls()[0].body).toContain("Check: test -s a.txt (exit 0)");
  expect(pulls()[0].body).toContain("someone");
  expect(pulls()[0].body).not.toMatch(/Fixes #1|@someone/);
  const second = await send("Make it two");
  expect([pulls().length, pushed(first.run, "a.txt")]).toEqual([1, "two"]);
  expect(pulls()[0].body).toContain(second.tasks[0].receipt.tree);
});

test("a failed run opens a draft, which the finished work replaces", async () => {
  const { run, resume, pulls, pushed } = await setUp({
    root: [write("a.txt", "bad"), say("Done."), write("a.txt", "good")],
  });
  const failed = await run({ pr: true, check: ["grep good a.txt"], max_fixes: 0 });
  expect([failed.status, pulls()[0].isDraft, pushed(failed.run, "a.txt")]).toEqual([
    "failed",
    true,
    "bad",
  ]);
  await resume();
  expect([pulls().length, pulls()[0].isDraft, pushed(failed.run, "a.txt")]).toEqual([
    1,
    false,
    "good",
  ]);
});

test("a run that reaches a limit leaves its work as a draft", async () => {
  const { run, pulls, pushed } = await setUp({ root: [write("a.txt", "half")] });
  const limited = await run({ pr: true, max_tokens: 1 });
  expect([limited.status, pulls()[0].isDraft, pushed(limited.run, "a.txt")]).toEqual([
    "limited",
    true,
    "half",
  ]);
});

test("landing as a pull request leaves the checkout alone, and overwrites nobody's commit", async () => {
  const { run, muster, git, commit, repository } = await setUp({ root: [write("a.txt", "one")] });
  const done = await run();
  const head = git("rev-parse", "HEAD");
  expect((await muster.land({ pr: true })).pr).toBe(`${repository.url}/pull/1`);
  expect(git("rev-parse", "HEAD")).toBe(head);
  git("switch", "-qc", "theirs", done.branch);
  const theirs = commit({ "b.txt": "theirs" });
  git("push", "-q", repository.path, `theirs:${done.branch}`);
  await expect(muster.land({ pr: true })).rejects.toMatchObject({ kind: "refused" });
  expect(repository.tip(done.branch)).toBe(theirs);
});

test("with no remote, a run that wants a pull request does not start", async () => {
  const { start, git, model } = await setUp({});
  git("remote", "remove", "origin");
  await expect(start({ pr: true })).rejects.toMatchObject({
    kind: "input",
    message: expect.stringContaining("remote"),
  });
  expect(model.requests).toEqual([]);
});

test("a discard pushes nothing, and names the pull request that it leaves open", async () => {
  const { run, send, muster, pushed } = await setUp({
    root: [
      write("a.txt", "one"),
      say("Done."),
      write("a.txt", "two"),
      call("ask", { question: "So?" }),
    ],
  });
  const { run: id, pr } = await run({ pr: true, review: false });
  await send("Make it two");
  expect((await muster.discard()).notices).toEqual([expect.stringContaining(pr)]);
  expect(pushed(id, "a.txt")).toBe("one");
});

test("another try takes the place of the chosen one in the run's one pull request", async () => {
  const { run, muster, pulls, pushed } = await setUp({
    "try-1": [write("a.txt", "one\n"), say("The first way.")],
    "try-2": [write("a.txt", "two\nlines\n"), say("The second way.")],
  });
  const done = await run({ tries: 2, review: false, pr: true });
  expect(pushed(done.run, "a.txt")).toBe("one");

  await muster.land({ try: 2, pr: true });

  expect(pushed(done.run, "a.txt")).toBe("two\nlines");
  expect(pulls()).toHaveLength(1);
  expect(pulls()[0].body).toContain("The second way.");
  expect(pulls()[0].body).not.toContain("try-1");
});

test("a login that will not do is found before the model is called", async () => {
  const { start, env, model } = await setUp({});
  const refusal = (words) => ({ kind: "input", message: expect.stringContaining(words) });
  env.GH_ENTERPRISE_TOKEN = tokenOf("stranger");
  await expect(start({ pr: true })).rejects.toMatchObject(refusal("may not push"));
  env.GH_ENTERPRISE_TOKEN = "expired";
  await expect(start({ pr: true })).rejects.toMatchObject(refusal("refused the token"));
  delete env.GH_ENTERPRISE_TOKEN;
  await expect(start({ pr: true })).rejects.toMatchObject(refusal("gh auth login"));
  expect(model.requests).toEqual([]);
});
