import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeLibrary } from "../support/library.ts";
import { say, write } from "../support/model-server.ts";

async function setUp(scripts) {
  const world = await makeLibrary(scripts);
  const { root, env, git } = world;
  const remote = join(root, "remote.git");
  mkdirSync(join(root, "bin"));
  symlinkSync(join(import.meta.dirname, "gh.mjs"), join(root, "bin/gh"));
  Object.assign(env, {
    PATH: `${join(root, "bin")}:${env.PATH}`,
    GH_STATE: join(root, "pulls.json"),
  });
  git("init", "-q", "--bare", remote);
  git("remote", "add", "origin", remote);
  git("push", "-q", "origin", "main");
  const pulls = () => JSON.parse(readFileSync(env.GH_STATE, "utf8"));
  const pushed = (run, file) => git("-C", remote, "show", `muster/${run}:${file}`);
  return { ...world, remote, pulls, pushed };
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
  expect(pulls()[0].body).toContain("````\nFixes #1 ``` @someone\n````");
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
  const { run, muster, git, commit } = await setUp({ root: [write("a.txt", "one")] });
  const done = await run();
  const head = git("rev-parse", "HEAD");
  expect((await muster.land({ pr: true })).pr).toBe("https://example.com/pull/1");
  expect(git("rev-parse", "HEAD")).toBe(head);
  git("switch", "-qc", "theirs", done.branch);
  const theirs = commit({ "b.txt": "theirs" });
  git("push", "-q", "origin", `theirs:${done.branch}`);
  await expect(muster.land({ pr: true })).rejects.toMatchObject({ kind: "refused" });
  expect(git("ls-remote", "origin", done.branch)).toContain(theirs);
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
