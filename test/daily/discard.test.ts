import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import { directoryIn, makeLibrary } from "../support/library.ts";
import { call, write } from "../support/model-server.ts";

const greet = write("greeting.txt", "hello\n");

async function doneRun() {
  const library = await makeLibrary({ root: [greet] });
  return { ...library, id: (await library.run({ review: false })).run };
}

test("a discarded run is off the board and is not the newest, and each command says what it is", async () => {
  const { id: older, run, muster, git } = await doneRun();
  const { run: id } = await run({ review: false });
  const tip = git("rev-parse", `muster/${id}`);
  const { commit, ref } = await muster.discard();
  expect([commit, git("rev-parse", ref), git("branch", "--list", `*${id}`)]).toEqual([
    tip,
    tip,
    "",
  ]);
  expect((await muster.board({ limit: 1 })).runs).toMatchObject([{ run: older }]);
  expect((await muster.status()).run).toBe(older);
  for (const refused of [
    () => muster.send({ task: `${id}/root`, text: "More." }),
    () => muster.resume({ run: id }),
    () => muster.land({ run: id }),
    () => muster.path({ task: id }),
  ])
    await expect(refused()).rejects.toThrow(`was discarded. To go on from its work`);
  expect(await muster.discard({ run: id })).toMatchObject({ commit, ref });
});

test("a run that waits is stopped, its decision is closed, and its unsaved work is on the ref", async () => {
  const { run, muster, git, model } = await makeLibrary({
    root: [greet, call("ask", { question: "Which?" })],
  });
  await run();
  const { commit } = await muster.discard();
  expect([git("show", `${commit}:greeting.txt`), await muster.inbox()]).toEqual(["hello", []]);
  expect(existsSync(directoryIn(model.requests[0]))).toBe(false);
});

test("the commit holds the person's own commits and edits, and outlives both kinds of gc", async () => {
  const { id, muster, git, commitOn } = await doneRun();
  const { path } = await muster.path();
  writeFiles(path, { "edited.txt": "edited\n" });
  commitOn(`muster/${id}`, { "committed.txt": "committed\n" });
  const { commit, notices } = await muster.discard();
  await muster.gc({ olderThan: "0s" });
  git("reflog", "expire", "--expire=now", "--all");
  git("gc", "--prune=now", "-q");
  expect(git("ls-tree", "--name-only", commit)).toMatch(/committed.*edited.*greeting/s);
  expect([existsSync(path), notices]).toEqual([false, [expect.stringMatching(/your commits/)]]);
});

test("a run whose branch is checked out is left as it is", async () => {
  const { id, muster, git } = await doneRun();
  git("switch", "-q", `muster/${id}`);
  await expect(muster.discard()).rejects.toThrow(/is checked out/);
  expect((await muster.status()).branch).toBe(`muster/${id}`);
});

test("a run that changed nothing has no commit", async () => {
  const { run, muster } = await makeLibrary();
  await run({ review: false });
  expect(await muster.discard()).toMatchObject({ commit: null, ref: null });
});
