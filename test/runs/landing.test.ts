import { expect, test } from "vitest";
import { makeLibrary } from "../support/library.ts";
import { write } from "../support/model-server.ts";

const scripts = { root: [write("hello.txt", "hello\n")] };
const settings = { check: ["test ! -f clash.txt"], review: false };

test("landing on a branch that has not moved is a fast-forward, and happens once", async () => {
  const { run, muster, git, read } = await makeLibrary(scripts);
  const { branch } = await run(settings);
  const commit = git("rev-parse", branch);
  expect(await muster.land()).toMatchObject({ commit, onto: "main", rechecked: false });
  expect([git("rev-parse", "HEAD"), read("hello.txt")]).toEqual([commit, "hello\n"]);
  expect(await muster.status()).toMatchObject({ landedOn: "main" });
  expect(await muster.land()).toMatchObject({ commit: null });
});

test("on a branch that has moved, a merge lands only if it passes the checks", async () => {
  const { run, muster, git, commit, read } = await makeLibrary(scripts);
  await run(settings);
  const head = commit({ "clash.txt": "clash\n" });
  await expect(muster.land()).rejects.toMatchObject({
    kind: "refused",
    message: expect.stringContaining(settings.check[0]),
  });
  expect([git("rev-parse", "HEAD"), git("status", "--porcelain")]).toEqual([head, ""]);

  git("mv", "clash.txt", "calm.txt");
  commit({});
  expect(await muster.land()).toMatchObject({ rechecked: true });
  expect([read("hello.txt"), read("calm.txt")]).toEqual(["hello\n", "clash\n"]);
});

test("the person's own commit on the run's branch is checked before it lands", async () => {
  const { run, muster, commitOn } = await makeLibrary(scripts);
  commitOn((await run(settings)).branch, { "clash.txt": "clash\n" });
  await expect(muster.land()).rejects.toMatchObject({ kind: "refused" });
});

test("a run that was told to land does so when it is done", async () => {
  const { run, read } = await makeLibrary(scripts);
  expect(await run({ ...settings, land: true })).toMatchObject({ landedOn: "main" });
  expect(read("hello.txt")).toBe("hello\n");
});

test("a run that was told to land and cannot is still done, and says why", async () => {
  const library = await makeLibrary(scripts);
  library.write({ "hello.txt": "mine\n" });
  const done = await library.run({ ...settings, land: true });
  expect(done).toMatchObject({ status: "done", landedOn: null });
  expect((await library.events("notice")).at(-1).text).toMatch(/Not landed[\s\S]*hello\.txt/);
  expect(library.read("hello.txt")).toBe("mine\n");
});
