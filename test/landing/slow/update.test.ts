import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { makeLibrary } from "../../support/library.ts";
import { bash, call, hang, inTurn, say, write } from "../../support/model-server.ts";
import { until } from "../../support/muster.ts";
import { refusal } from "../finished-run.ts";

const HELLO = [write("hello.txt", "hello\n"), say("Done.")];
const settings = { check: ["test ! -f clash.txt || test -f truce.txt"] };

async function project(scripts) {
  const library = await makeLibrary(scripts, { "notes.txt": "one\n" });
  const { muster } = library;
  const update = async () => muster.wait(await muster.update());
  const changed = async () => (await muster.diff()).patch.match(/(?<=^diff --git a\/)\S+/gm);
  return { ...library, update, changed };
}

test("a clean update costs no model call, twice in a row, and the run then lands as it is", async () => {
  const { run, update, commit, changed, model, muster, git } = await project({ root: HELLO });
  const { branch } = await run(settings);
  expect((await muster.update()).unchanged).toContain("up to date with main");
  const calls = model.requests.length;
  for (const name of ["a.txt", "b.txt"]) {
    commit({ [name]: "mine\n" });
    expect(await update()).toMatchObject({
      status: "done",
      size: { files: 1 },
      tasks: [{ receipt: { verdict: "holds", tree: git("rev-parse", `${branch}^{tree}`) } }],
    });
  }
  expect([model.requests.length, await changed()]).toEqual([calls, ["hello.txt"]]);
  expect(await muster.land()).toMatchObject({ commit: git("rev-parse", branch), rechecked: false });
  commit({ "c.txt": "mine\n" });
  expect((await muster.update()).unchanged).toContain("has landed on main");
});

test("land names update for red checks, which go to the worker and then to a reviewer", async () => {
  const root = [...HELLO, write("truce.txt", "")];
  const { run, update, commit, model, muster } = await project({ root });
  await run(settings);
  commit({ "clash.txt": "clash\n" });
  await expect(muster.land()).rejects.toMatchObject(refusal("muster update"));
  expect(await update()).toMatchObject({ status: "done" });
  expect(model.of("root")[2].news).toMatch(/not accepted.*main has moved/s);
  expect(model.of("review:root").at(-1).brief).not.toContain("+clash");
  expect(await muster.land()).toMatchObject({ rechecked: false });
});

test("after an amend, the old commit is in neither the run's diff nor what lands", async () => {
  const root = [write("notes.txt", "secret\nagent\n"), say("Done."), write("notes.txt", "agent\n")];
  const library = await project({ root });
  const { run, update, commit, git, changed, muster, model, read, write: put } = library;
  commit({ "notes.txt": "secret\n", "key.txt": "secret\n" }, "Leak");
  await run({ review: false });
  put({ "notes.txt": "public\n" });
  git("rm", "-q", "key.txt");
  git("commit", "-qa", "--amend", "-m", "Mended");
  expect(await update()).toMatchObject({ status: "done" });
  expect(await changed()).toEqual(["notes.txt"]);
  expect(model.of("root")[2].news.match(/main has moved/g)).toHaveLength(1);
  await muster.land();
  expect([git("ls-files"), read("notes.txt")]).toEqual(["notes.txt", "agent\n"]);
  expect(git("log", "--format=%s")).not.toContain("Leak");
});

test("a follow-up to a squash is updated from what the squash took", async () => {
  const root = [...HELLO, write("hello.txt", "hello again\n")];
  const { run, send, update, commit, muster, model, git } = await project({ root });
  await run({ review: false });
  await muster.land({ squash: true, message: "Greet" });
  await send("Again");
  commit({ "a.txt": "mine\n" }, "Mine");
  const calls = model.requests.length;
  await update();
  expect((await muster.diff()).patch).toContain("-hello\n+hello again");
  await muster.land({ squash: true, message: "Again" });
  expect([model.requests.length, git("log", "-3", "--format=%s")]).toEqual([
    calls,
    "Again\nMine\nGreet",
  ]);
});

test("a run that waits keeps its question, and has the branch's files when it goes on", async () => {
  const root = [HELLO[0], call("ask", { question: "Which?" }), bash("cat a.txt")];
  const { run, update, commit, muster, model, changed } = await project({ root });
  const { decisions } = await run({ review: false });
  commit({ "a.txt": "MINE\n" });
  expect(await update()).toMatchObject({ status: "waiting", decisions });
  expect(await changed()).toEqual(["hello.txt"]);
  await muster.answer({ id: decisions[0].id, text: "Either." });
  expect(await muster.wait()).toMatchObject({ status: "done", size: { files: 1 } });
  expect(model.of("root")[3].news).toContain("MINE");
});

test("a stopped run goes on, with its uncommitted base and the person's own commits", async () => {
  const root = [...HELLO, inTurn(hang, write("hello.txt", "both\n"))];
  const library = await project({ root });
  const { run, update, git, muster, model, changed, commitOn } = library;
  library.write({ "notes.txt": "uncommitted\n" });
  const { branch } = await run({ review: false, from: "working-tree" });
  git("stash");
  library.commit({ "hello.txt": "mine\n" });
  await muster.update();
  await until("the conflict is with the worker", () => model.of("root").length === 3);
  await muster.stop();
  commitOn(branch, { "own.txt": "own\n" });
  library.commit({ "a.txt": "mine\n" });
  expect(await update()).toMatchObject({ status: "done" });
  expect(await changed()).toEqual(["hello.txt", "own.txt"]);
  expect(git("show", `${branch}:notes.txt`, `${branch}:a.txt`)).toBe("uncommitted\nmine");
});

test("an update that was cut off is finished by the next", async () => {
  const root = [...HELLO, inTurn(hang, write("hello.txt", "both\n"))];
  const { run, commit, muster, open, model } = await project({ root });
  await run({ review: false });
  commit({ "hello.txt": "mine\n" });
  await muster.update();
  await until("the conflict is with the worker", () => model.of("root").length === 3);
  await muster.close();
  const next = await open();
  expect(await next.wait(await next.update())).toMatchObject({ status: "done" });
});

test("of a run's tries, the chosen one is updated", async () => {
  const scripts = { "try-1": HELLO, "try-2": [write("hello.txt", "hello\nthere\n")] };
  const { run, update, commit, changed, muster, read } = await project(scripts);
  await run({ review: false, tries: 2 });
  commit({ "a.txt": "mine\n" });
  expect(await update()).toMatchObject({ status: "done", size: { files: 1 } });
  expect(await changed()).toEqual(["hello.txt"]);
  await muster.land({ try: 2 });
  expect([read("hello.txt"), read("a.txt")]).toEqual(["hello\nthere\n", "mine\n"]);
});

test("an update says when the run's branch is gone, or it began on none", async () => {
  const { run, git, muster } = await project({});
  await run({ review: false });
  git("branch", "-m", "trunk");
  await expect(muster.update()).rejects.toMatchObject(refusal("main, which no longer exists"));
  git("switch", "-q", "--detach");
  await run({ review: false });
  await expect(muster.update()).rejects.toMatchObject(refusal("began on no branch"));
});

test("a run with no record of its branch is not brought up to one that it never began on", async () => {
  const { run, update, git, commit, root } = await project({ root: HELLO });
  git("switch", "-qc", "feature");
  commit({ "feature.txt": "feature\n" });
  const { branch } = await run({ review: false });
  const store = new DatabaseSync(join(root, "state/store.db"));
  store.exec("update runs set data = json_remove(data, '$.baseBranch')");
  store.close();
  commit({ "a.txt": "mine\n" });

  git("switch", "-q", "main");
  await expect(update()).rejects.toMatchObject(refusal("did not begin on main"));
  git("switch", "-q", "feature");
  await update();
  expect(git("diff", "--name-only", "feature", branch)).toBe("hello.txt");
});
