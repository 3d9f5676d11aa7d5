import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { renderOutcome } from "../../src/cli/render/outcome.ts";
import { page } from "../cli/views.ts";
import { bash, call, hang, inTurn, say, write } from "../support/model-server.ts";
import { delegate, makeTeam, statusesIn, task } from "../teams/team.ts";

const SMALL = write("small.txt", "one\n");
const LARGE = write("large.txt", "one\ntwo\nthree\n");
const GIVE_UP = call("give_up", { reason: "It is too hard." });
const chosenIn = (run) => run.tries.find(({ chosen }) => chosen)?.task;

async function makeTries(scripts, files?) {
  const team = await makeTeam(scripts, files);
  const changed = (ref) => team.git("diff", "--name-only", "main", ref).split("\n");
  return { ...team, changed };
}

test("each try does the whole ask alone, and the run stands for the best", async () => {
  const { run, root, model, changed, muster } = await makeTries({
    "try-1": [delegate(task("part"))],
    part: [LARGE],
    "try-2": [SMALL],
    "try-3": [GIVE_UP],
  });
  const log = join(root, "checked");
  const try_model = ["compatible/first", "default", "compatible/third"];

  const done = await run({ try_model, max_depth: 1, check: [`echo $(ls *.txt) >> ${log}`] });

  expect(done.tries).toMatchObject([
    { status: "done", chosen: false, model: "compatible/first", size: { added: 3 } },
    { status: "done", chosen: true, reason: "its diff is smaller than that of try-1" },
    { status: "failed", branch: null },
  ]);
  expect([done.branch, done.tries[0].branch].map(changed)).toEqual([["small.txt"], ["large.txt"]]);
  expect(readFileSync(log, "utf8").split("\n").slice(0, -1).sort()).toEqual([
    "",
    "large.txt",
    "small.txt",
  ]);
  const asked = (who) => model.of(who)[0].body.model;
  expect([asked("try-1"), asked("part"), asked("review:try-1")]).toEqual([
    "first",
    "first",
    asked("try-2"),
  ]);
  expect(model.of("root")).toEqual([]);
  expect(done.tries.reduce((sum, { usage }) => sum + usage.output, 0)).toBe(done.usage.output);
  expect((await muster.diff()).patch).toContain("small.txt");
  expect((await muster.diff({ target: "try-1" })).patch).toContain("large.txt");
  const report = renderOutcome(done, page(80)).join("\n");
  expect(report).toMatch(/try-1 +first +done +- +0 +\+3 -0/);
  expect(report).toContain("try-2 is chosen, since its diff is smaller");
});

test("a message goes to the chosen try, and another can be taken with no work lost", async () => {
  const tries = await makeTries({
    "try-1": [LARGE],
    "try-2": [SMALL, say("Done."), bash("seq 9 > more.txt")],
  });
  const { run, send, muster, changed, commitOn, top, heard, git } = tries;
  const { branch } = await run({ tries: 2, review: false });

  const after = await send("Add more.");
  expect([chosenIn(after), changed(branch)]).toEqual(["try-2", ["more.txt", "small.txt"]]);
  expect(heard("try-1")).not.toContain("Add more.");
  commitOn(branch, { "mine.txt": "mine\n" });
  const base = git("rev-parse", "main");
  await muster.land({ try: 1 });

  expect(git("diff", "--name-only", base, "main")).toBe("large.txt");
  expect(git("diff", "--name-only", base, `${branch}-try-2`)).toBe("mine.txt\nmore.txt\nsmall.txt");
  expect((await muster.status()).tries[0].reason).toBe("a person took it in place of try-2");
  await expect(muster.land({ try: 2 })).rejects.toThrow("try-1 has landed on main");
  await expect(muster.land({ try: 3 })).rejects.toThrow("Give --try 1 to 2");
  git("reset", "-q", "--hard", base);
  await muster.land({ try: 2 });
  expect(["mine.txt", "large.txt"].map((name) => existsSync(join(top, name)))).toEqual([
    true,
    false,
  ]);
});

test("before the choice a message goes to all, and one to a try is that try's alone", async () => {
  let open = () => {};
  const opened = new Promise((resolve) => (open = resolve));
  const { start, muster, reaches, model, heard, commitOn, changed } = await makeTries({
    "try-1": [SMALL],
    "try-2": [() => opened.then(() => LARGE)],
  });
  await start({ tries: 2 });
  await reaches("try-1", "done");

  commitOn((await muster.status()).tries[0].branch, { "mine.txt": "mine\n" });

  await muster.send({ task: "try-2", text: "Only for two." });
  await muster.send({ task: "root", text: "For all." });
  open();
  const done = await muster.wait();

  expect(changed(done.tries[0].branch)).toEqual(["mine.txt", "small.txt"]);
  const told = [heard("try-1"), model.of("review:try-1").at(-1).brief, heard("review:try-2")];
  expect(told.map((text) => [text.includes("For all."), text.includes("Only for two.")])).toEqual([
    [true, false],
    [true, false],
    [true, true],
  ]);
});

test("a stop keeps the try that passed, and a resume holds it to new checks", async () => {
  const { start, muster, reaches, resume, called } = await makeTries({
    "try-1": [SMALL],
    "try-2": [inTurn(hang, LARGE)],
  });
  await start({ tries: 2, review: false, max_fixes: 0, unattended: true });
  await Promise.all([reaches("try-1", "done"), called("try-2")]);

  const stopped = await muster.stop();
  expect(stopped).toMatchObject({
    status: "stopped",
    tries: [{ branch: `muster/${stopped.run}-try-1` }, {}],
  });
  await expect(muster.land()).rejects.toThrow("not done");

  const done = await resume({ check: ["test -f large.txt"] });
  expect(statusesIn(done)).toEqual({ root: "done", "try-1": "failed", "try-2": "done" });
});

test("one limit covers all tries, and one that passed can be taken at that limit", async () => {
  const { run, muster, top } = await makeTries({ "try-1": [SMALL], "try-2": [LARGE] });

  const limited = await run({ tries: 2, review: false, jobs: 1, max_tokens: 200 });
  expect(limited).toMatchObject({ status: "limited", tries: [{}, { status: "waiting" }] });
  await expect(muster.land({ try: 2 })).rejects.toThrow("not done");
  await muster.land({ try: 1 });

  expect(statusesIn(await muster.status())).toEqual({
    root: "done",
    "try-1": "done",
    "try-2": "stopped",
  });
  expect(existsSync(join(top, "small.txt"))).toBe(true);
});

test("with no try that passed the run fails, and one try can be resumed alone", async () => {
  const { run, muster } = await makeTries({ "try-1": [GIVE_UP], "try-2": [GIVE_UP, SMALL] });

  const failed = await run({ tries: 2, review: false });
  expect(failed.report).toMatch(/^No try passed.\n\n- try-1: The worker gave up/);

  const done = await muster.wait(await muster.resume({ run: `${failed.run}/try-2` }));
  expect(statusesIn(done)).toEqual({ root: "done", "try-1": "failed", "try-2": "done" });
});

test.each([
  ["setup", { setup: "false" }, "skip"],
  ["check", { setup: "" }, "waive"],
])("a %s that fails for every try is asked about once", async (kind, settings, text) => {
  const { run, muster, events } = await makeTries(
    { "try-1": [SMALL], "try-2": [LARGE] },
    kind === "check" ? { "package.json": '{"scripts": {"test": "false"}}' } : undefined,
  );

  const { decisions } = await run({ tries: 2, review: false, max_fixes: 0, ...settings });
  expect(decisions).toMatchObject([{ kind }]);
  await muster.answer({ id: decisions[0].id, text });

  expect((await muster.wait()).tries.map(({ status }) => status)).toEqual(["done", "done"]);
  expect(await events("decision-opened")).toHaveLength(1);
});

test("a try that goes on before the choice keeps the credit for its new tests", async () => {
  const NEW_TEST =
    'require("node:test")("is small", () => void require("node:fs").statSync("small.txt"));\n';
  const { start, muster, reaches, called, git } = await makeTries(
    { "try-1": [SMALL, write("new.test.cjs", NEW_TEST)], "try-2": [inTurn(hang, SMALL)] },
    { "old.test.cjs": 'require("node:test")("runs", () => {});\n' },
  );
  await start({ tries: 2, check: ["node --test"] });
  await Promise.all([reaches("try-1", "done"), called("try-2")]);
  await muster.stop();

  const done = await muster.wait(await muster.send({ task: "root", text: "Go on." }));

  expect(done.tries[0].reason).toContain("more new tests");
  expect(git("rev-list", "--count", `main..${done.branch}`)).toBe("1");
});

test("another try can be taken after an update, and is checked on the moved branch", async () => {
  const { run, muster, commitOn, git } = await makeTries({ "try-1": [SMALL], "try-2": [LARGE] });
  await run({ tries: 2, review: false, check: ["true"] });
  const moved = commitOn("main", { "newer.txt": "newer\n" });
  await muster.wait(await muster.update());

  expect(await muster.land({ try: 2 })).toMatchObject({ rechecked: true });
  expect(git("diff", "--name-only", moved, "main")).toBe("large.txt");
  expect((await muster.diff({ target: "try-1", stat: true })).size.files).toBe(1);
});

test.each([false, true])(
  "no other try is taken while a part of the chosen one has landed (squash: %s)",
  async (squash) => {
    const { run, send, muster } = await makeTries({
      "try-1": [SMALL, say("Done."), write("more.txt", "more\n")],
      "try-2": [LARGE],
    });
    await run({ tries: 2, review: false });
    await muster.land(squash ? { squash, message: "Add one" } : {});
    await send("Add more.");

    await expect(muster.land({ try: 2 })).rejects.toThrow("try-1 has landed on main");
  },
);

test("the person's commits stay on a branch when a try gives way in the middle of an update", async () => {
  const { run, muster, commitOn, git } = await makeTries({
    "try-1": [SMALL, say("Done."), GIVE_UP],
    "try-2": [LARGE],
  });
  const { branch } = await run({ tries: 2, review: false });
  const mine = commitOn(branch, { "mine.txt": "mine\n" });
  commitOn("main", { "small.txt": "other\n" });
  expect(await muster.wait(await muster.update())).toMatchObject({ status: "failed" });

  await muster.land({ try: 2 });

  expect(git("rev-parse", `${branch}-try-1`)).toBe(mine);
});

test("a try that passed under earlier checks lands only if it passes the present ones", async () => {
  const { run, send, resume, muster } = await makeTries({
    "try-1": [SMALL, say("Done."), GIVE_UP],
    "try-2": [LARGE],
  });
  await run({ tries: 2, review: false, check: ["true"] });
  await send("Add more.");
  await resume({ check: ["test ! -f large.txt"] });

  await expect(muster.land({ try: 2 })).rejects.toThrow("checks have changed");
});
