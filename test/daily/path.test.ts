import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { writeFiles } from "../support/checkout.ts";
import { interceptGit } from "../support/intercepted-git.ts";
import { directoryIn, makeLibrary, slowOnce } from "../support/library.ts";
import { bash, call, say, startModel, write } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { tempFolder } from "../support/temp.ts";

const greet = write("greeting.txt", "hello\n");
const QUICK = { review: false, check: ["! grep -rq BAD --exclude-dir=.git ."] };

async function doneRun(more = {}) {
  const library = await makeLibrary({ root: [greet] }, { ".gitignore": "built\n", "a.txt": "a\n" });
  const { run } = await library.run({ ...QUICK, ...more });
  const { path } = await library.muster.path();
  const onBranch = (file: string) => library.git("show", `muster/${run}:${file}`);
  const news = () => library.model.requests.at(-1).news;
  return { ...library, id: run, path, onBranch, news };
}

test("a done run's workspace is rebuilt and set up, and stays in use from send to send", async () => {
  const { path, send, onBranch, news, muster } = await doneRun({ setup: "touch built" });
  expect(existsSync(join(path, "built"))).toBe(true);
  writeFiles(path, { "mine.txt": "one\n" });
  expect((await muster.land()).notices).toEqual([expect.stringContaining("edits to mine.txt")]);
  expect((await muster.diff()).notice).toMatch(/edits to mine\.txt are not part of the work/);
  await send("I added a file.");
  expect(onBranch("mine.txt")).toBe("one");
  expect(news()).toMatch(/by hand.*:\n- mine\.txt\n\n/);

  rmSync(join(path, "a.txt"));
  await send("And I removed one.");
  expect(() => onBranch("a.txt")).toThrow();
  expect(news()).toMatch(/by hand.*:\n- a\.txt\n\n/);
});

test("resume only reports a done run, until its workspace is edited, and then checks the edits", async () => {
  const { path, resume, model, onBranch } = await doneRun();
  const asked = model.requests.length;
  expect([(await resume()).status, model.requests.length]).toEqual(["done", asked]);
  writeFiles(path, { "a.txt": "BAD\n" });
  expect((await resume({ max_fixes: 0 })).status).toBe("failed");
  writeFiles(path, { "a.txt": "good\n" });
  expect([(await resume()).status, onBranch("a.txt")]).toEqual(["done", "good"]);
});

test("edits are merged with what the person has committed to the branch meanwhile", async () => {
  const { id, path, send, commitOn, onBranch } = await doneRun();
  writeFiles(path, { "mine.txt": "edited\n" });
  commitOn(`muster/${id}`, { "a.txt": "committed\n" });
  await send("Go on.");
  expect([onBranch("mine.txt"), onBranch("a.txt")]).toEqual(["edited", "committed"]);
});

test("an edit that conflicts with the branch goes to the worker with both sides", async () => {
  const { id, path, send, commitOn, model } = await doneRun({ max_fixes: 0 });
  writeFiles(path, { "a.txt": "edited\n" });
  commitOn(`muster/${id}`, { "a.txt": "committed\n" });
  expect((await send("Go on.")).status).toBe("failed");
  expect(model.requests.at(-1).heard).toMatch(/by hand conflicts with newer work/);
  expect(readFileSync(join(path, "a.txt"), "utf8")).toMatch(/<{7}.*edited.*committed.*>{7}/s);
});

test("an update loses no edit, and a workspace without any is brought up to its branch", async () => {
  const { path, muster, commit, resume, onBranch } = await doneRun();
  commit({ "a.txt": "moved\n" });
  await muster.wait(await muster.update());
  await muster.path();
  expect(readFileSync(join(path, "a.txt"), "utf8")).toBe("moved\n");

  writeFiles(path, { "mine.txt": "one\n" });
  commit({ "a.txt": "moved again\n" });
  await muster.wait(await muster.update());
  await resume();
  expect([onBranch("mine.txt"), onBranch("a.txt")]).toEqual(["one", "moved again"]);
});

test("gc keeps a workspace with edits, and removes one without", async () => {
  const { path, muster } = await doneRun();
  writeFiles(path, { "mine.txt": "one\n" });
  expect((await muster.gc({ olderThan: "0s" })).kept).toMatchObject([{ path }]);
  rmSync(join(path, "mine.txt"));
  await muster.gc({ olderThan: "0s" });
  expect(existsSync(path)).toBe(false);
});

test("a look at a running task disturbs nothing, and its worker hears of the edits", async () => {
  const slow = slowOnce(tempFolder());
  const { start, muster, model, git } = await makeLibrary({
    root: [bash(slow.command, { background: true }), call("ask", { question: "Which?" })],
  });
  const { run } = await muster.wait(await start(QUICK));
  await slow.started();
  const { path, notices } = await muster.path();
  expect([path, notices.join()]).toEqual([
    directoryIn(model.requests[0]),
    expect.stringContaining("has not ended"),
  ]);
  writeFiles(path, { "mine.txt": "one\n" });
  await muster.send({ task: "root", text: "Look." });
  await muster.answer({ id: (await muster.inbox())[0].id, text: "Either." });
  await muster.wait();
  expect(model.requests.at(-1).heard).toMatch(/changed meanwhile:\n- mine\.txt/);
  expect(model.requests.at(-1).heard).not.toMatch(/restarted|rebuilt/);
  expect(git("show", `muster/${run}:mine.txt`)).toBe("one");
});

test("what is edited while the work is checked is not landed unchecked, and is not lost", async () => {
  const gate = join(tempFolder(), "open");
  const { start, muster, git, events, resume } = await makeLibrary({ root: [greet] });
  const check = [`until [ -e ${gate} ]; do sleep 0.05; done`];
  const { run } = await start({ review: false, check });
  await until("it is checked", async () => (await events("checking")).length > 0);
  writeFiles((await muster.path()).path, { "late.txt": "late\n" });
  appendFileSync(gate, "");
  await muster.wait();
  expect(git("ls-tree", "--name-only", `muster/${run}`)).not.toContain("late.txt");
  await resume();
  expect(git("show", `muster/${run}:late.txt`)).toBe("late");
});

test.each([
  ["its settings", "git config core.fsmonitor 'touch MARK'"],
  ["a filter", "git config filter.x.clean 'touch MARK'; echo '* filter=x' > .gitattributes"],
  ["another git directory", "git config core.fsmonitor 'touch MARK'; mv .git .x; ln -s .x .git"],
])("the person's git does not run what an agent put in %s", async (_, command) => {
  const mark = join(tempFolder(), "ran");
  const { run, muster, env } = await makeLibrary({
    root: [bash(command.replace("MARK", mark)), call("give_up", { reason: "No." })],
  });
  await run(QUICK);
  const { path } = await muster.path();
  writeFiles(path, { "README.md": "A pr0ject.\n" });
  execFileSync("git", ["status"], { cwd: path, env });
  expect(existsSync(mark)).toBe(false);
});

test("shell opens in the workspace with its variables, where commands know their run", async () => {
  const model = await startModel({ root: [greet, say("Done.")] });
  const { muster, json, git } = makeMuster();
  const { run } = await json(["run", "Greet", ...model.flags, "--no-review"]);
  const { path } = await json(["path"]);
  const input = "pwd; echo $MUSTER_BASE $MUSTER_WORKSPACE; git config core.fsmonitor; exit 7";
  const { code, stdout, stderr } = await muster(["shell"], { input });
  expect([code, stdout]).toEqual([0, `${path}\n${git("rev-parse", "HEAD")} ${run}/root\nfalse\n`]);
  expect(stderr).toContain(`muster resume ${run}`);
  expect((await muster(["path"], { cwd: path })).stdout).toBe(`${path}\n`);
  expect((await muster(["shell"], { env: { SHELL: "/none" } })).stderr).toMatch(/did not start/);
});

test("edits outlast a discard that is killed, which only another discard takes on", async () => {
  const model = await startModel({ root: [greet] });
  const { muster, start, json, git, env } = makeMuster();
  const { run } = await json(["run", "Greet", ...model.flags, "--no-review"]);
  writeFiles((await json(["path"])).path, { "mine.txt": "one\n" });
  const deletion = interceptGit(env, "update-ref -z --stdin");
  deletion.arm();
  const killed = start(["discard"], { env: deletion.env });
  await until("the branch is being deleted", deletion.held);
  await killed.kill();
  deletion.release();
  expect((await muster(["resume"])).stderr).toContain(`\`muster discard ${run}\` finishes it`);
  const { commit } = await json(["discard"]);
  expect([git("show", `${commit}:mine.txt`), git("branch", "--list", "muster/*")]).toEqual([
    "one",
    "",
  ]);
});

test("the chosen try's workspace is the default, and a discard keeps every try", async () => {
  const { run, resume, muster, git } = await makeLibrary({
    "try-1": [write("long.txt", "1\n2\n")],
    "try-2": [greet],
  });
  const { run: id } = await run({ ...QUICK, tries: 2 });
  const { task, path } = await muster.path();
  writeFiles(path, { "mine.txt": "one\n" });
  await resume();
  expect([task, git("show", `muster/${id}:mine.txt`)]).toEqual(["try-2", "one"]);
  const tips = git("rev-parse", `muster/${id}`, `muster/${id}-try-1`).split("\n");
  expect(await muster.discard()).toMatchObject({ commit: tips[0] });
  expect(git("for-each-ref", `refs/muster/${id}/discarded`)).toContain(tips[1]);
  expect(git("branch", "--list", "muster/*")).toBe("");
});
