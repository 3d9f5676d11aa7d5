// The released build is killed, or left running, and this build takes its runs on.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { systemClock } from "../../src/clock.ts";
import { openPostgres } from "../../src/store/postgres.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { printed } from "../formats/fixtures.ts";
import { holdableGit, useRelease } from "../formats/release.ts";
import { addGitHub } from "../support/github/checkout.ts";
import { slowOnce } from "../support/library.ts";
import { bash, call, say, startModel, verdict } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { usePostgres } from "../support/postgres.ts";
import { tempFolder } from "../support/temp.ts";

const release = useRelease();

/** Where the release is killed: in the slow command of a stage, or in a call of git. */
const KILLS = {
  "a command of work": { stage: "work", slowIn: "work" },
  merge: { stage: "merge", holdAfter: "report", git: "" },
  check: { stage: "check", slowIn: "check" },
  review: { stage: "review", slowIn: "review" },
  land: { stage: "land", holdAfter: "verdict", git: "commit-tree" },
  "close, before the branch is made": { stage: "close", holdAfter: "verdict", git: "index-pack" },
  "close, halfway through --land": { stage: "close", holdAfter: "verdict", git: "muster land" },
};

describe("on SQLite", () => defineTests(() => undefined));

needs("postgres").describe("on PostgreSQL", () => {
  const newDatabase = usePostgres();
  defineTests(newDatabase);

  test("a worker of the release saves nothing after the upgrade, and a new one goes on", async () => {
    const world = await makeWorld(newDatabase(), { slowIn: "work" });
    const machine = { cwd: world.env.HOME, env: { MUSTER_HOME: join(world.root, "worker") } };
    const old = world.start(["worker"], { ...machine, ...release });
    await until("the worker has started", () => old.output.stdout.includes("Working as"));
    const remote = ["--remote", addRemote(world), "--detach"];
    await world.json([...world.runArguments, ...remote], 0, release);
    await world.slow.started();
    const log = await printed(world, ["log"]);
    await until("the worker is refused", () => old.output.stdout.includes("Upgrade Muster."));
    await old.kill();
    expect(await printed(world, ["log"])).toEqual(log);
    world.start(["worker"], machine);
    await expectDoneOnce(world, await world.json(["wait"]));
  });
});

function defineTests(newDatabase) {
  test.each(Object.keys(KILLS))(
    "a run that was killed in %s reads the same, and carries on",
    async (name) => {
      const kill = KILLS[name];
      const world = await makeWorld(newDatabase(), kill);
      const running = world.start(world.runArguments, release);
      await (kill.slowIn ? world.slow.started() : world.heldGit.held());
      await running.kill();
      world.heldGit.letGo();
      expect(await storedStages(world)).toEqual([kill.stage]);
      await expectToReadTheSame(world);
      expect(await storedStages(world)).toEqual([kill.stage === "close" ? "deliver" : kill.stage]);
      await expectDoneOnce(world, await world.json(["resume"]));
    },
  );

  test("a run that was killed between --land and --pr lands once, and opens one request", async () => {
    const world = await makeWorld(newDatabase(), { holdAfter: "verdict", git: "ls-remote" });
    const { root, env, git } = world;
    // The release asks for gh's version, and is killed before it asks for more.
    writeFileSync(join(root, "bin/gh"), "#!/bin/sh\n", { mode: 0o755 });
    const { repository } = await addGitHub({ env, git });
    const running = world.start([...world.runArguments, "--pr"], release);
    await world.heldGit.held();
    await running.kill();
    world.heldGit.letGo();
    expect(git("show", "main:words.txt")).toBe("one");
    await expectToReadTheSame(world);
    const done = await world.json(["resume"]);
    await expectDoneOnce(world, done);
    expect(repository.pulls).toMatchObject([{ url: done.pr, pull: { isDraft: false } }]);
  });

  test("a team that was killed with its tasks in different stages carries on", async () => {
    const world = makeMuster();
    const url = newDatabase();
    if (url) world.env.MUSTER_DATABASE_URL = url;
    const slow = { b: slowOnce(tempFolder()), c: slowOnce(tempFolder()) };
    const part = (id, more) => ({ id, title: `Part ${id}`, description: "Do it.", ...more });
    const tasks = [
      part("a"),
      part("b", { after: ["a"], checks: [slow.b.command] }),
      part("c", { after: ["a"], acceptance: "It is there." }),
      part("d", { after: ["b", "c"] }),
    ];
    const model = await startModel({
      root: [call("delegate", { tasks }), say("Done.")],
      ...Object.fromEntries(
        tasks.map(({ id }) => [id, [bash(`echo ${id} >> ${id}.txt`), say(id)]]),
      ),
      "review:c": [bash(slow.c.command), verdict("holds")],
    });
    const running = world.start(["run", "Add parts", ...model.flags, "--sandbox", "off"], release);
    await Promise.all([slow.b.started(), slow.c.started()]);
    await running.kill();
    expect(await storedStages({ ...world, url })).toEqual([
      "work",
      "ended",
      "check",
      "review",
      "pending",
    ]);
    await expectToReadTheSame(world);
    const { branch } = await world.json(["resume"]);
    for (const { id } of tasks) expect(world.git("show", `${branch}:${id}.txt`)).toBe(id);
    const asked = model.requests.map(({ who, step }) => `${who} ${step}`);
    expect(asked).toEqual([...new Set(asked)]);
    await Promise.all([slow.b.ended(), slow.c.ended()]);
  });

  test("a run that was killed in the close of a stop keeps its work, and carries on", async () => {
    const world = await makeWorld(newDatabase(), { slowIn: "work" });
    const running = world.start(world.runArguments, release);
    await world.slow.started();
    world.heldGit.hold("index-pack");
    const stopping = world.start(["stop"], release);
    await world.heldGit.held();
    await stopping.kill();
    await running.kill();
    world.heldGit.letGo();
    expect(await storedStages(world)).toEqual(["close"]);
    await expectToReadTheSame(world);
    expect(await storedStages(world)).toEqual(["close"]);
    const done = await world.json(["resume"]);
    expect(world.git("show", `refs/muster/${done.run}/kept/root:words.txt`)).toBe("one");
    await expectDoneOnce(world, done, ["stopped", "done"]);
  });

  test("a supervisor of the release stops at the upgrade, and resume takes its run on", async () => {
    const world = await makeWorld(newDatabase(), { slowIn: "work" });
    const running = world.start(world.runArguments, release);
    await world.slow.started();
    expect(await world.json(["status"])).toMatchObject({ runs: [{ status: "interrupted" }] });
    const { code, stderr } = await running.done;
    expect(code).toBe(1);
    expect(stderr).toContain("knows only up to 1. Upgrade Muster.");
    expect(stderr).not.toMatch(/^\s+at /m);
    await world.slow.ended();
    await expectDoneOnce(world, await world.json(["resume"]));
  });

  test("a resume in the background, as the first new command, takes over from the release", async () => {
    const world = await makeWorld(newDatabase(), { slowIn: "work" });
    const { run } = await world.json([...world.runArguments, "--detach"], 0, release);
    await world.slow.started();
    await world.json(["resume", "--detach"]);
    await expectDoneOnce(world, await world.json(["wait"]));
    const log = readFileSync(join(world.env.MUSTER_HOME, "runs", run, "supervisor.log"), "utf8");
    expect(log).toMatch(/^[^\n]*Upgrade Muster\.\n$/);
  });
}

/** A run with `--land` whose worker, check and reviewer each run a command that leaves a mark. */
async function makeWorld(url, { slowIn, holdAfter, git }) {
  const world = makeMuster();
  if (url) world.env.MUSTER_DATABASE_URL = url;
  const heldGit = holdableGit(world);
  const slow = slowOnce(world.root);
  const marks = join(world.root, "marks");
  const command = (stage) => `echo ${stage} >> ${marks}; ${stage === slowIn ? slow.command : ":"}`;
  const holding = (moment, answer) => () => {
    if (moment === holdAfter) heldGit.hold(git);
    return answer;
  };
  const model = await startModel({
    root: [bash("echo one >> words.txt"), bash(command("work")), holding("report", say("Done."))],
    "review:root": [bash(command("review")), holding("verdict", verdict("holds"))],
  });
  // The base is checked too, and leaves no mark.
  const check = `test -e words.txt || exit 0; ${command("check")}`;
  const flags = [...model.flags, "--sandbox", "off", "--land", "--check", check];
  const runArguments = ["run", "Add a word", ...flags];
  return { ...world, url, heldGit, slow, slowIn, marks, model, runArguments };
}

function addRemote({ root, git }) {
  const remote = join(root, "remote.git");
  git("init", "-q", "--bare", remote);
  git("push", "-q", remote, "main");
  return remote;
}

/** In the order of the plan. Read without opening the store, which would upgrade it. */
async function storedStages({ url, env }) {
  const database = await (url ? openPostgres(url) : openSqlite(env.MUSTER_HOME, systemClock));
  const { rows } = await sql`select stage from tasks order by position`.execute(database.db);
  await database.close();
  return rows.map(({ stage }) => stage);
}

async function expectToReadTheSame(world) {
  const read = async (options) => {
    const list = await printed(world, ["status"], options);
    const [run, log] = await Promise.all([
      printed(world, ["status", list.runs[0].run], options),
      printed(world, ["log"], options),
    ]);
    return { list, run, log };
  };
  const before = await read(release);
  // The release said that a task was at work, although its supervisor was dead.
  const corrected = (task) =>
    ["queued", "running", "checking"].includes(task.status)
      ? { ...task, status: "queued", activity: "waiting for the run to be resumed" }
      : task;
  before.run.tasks = before.run.tasks.map(corrected);
  expect(await read()).toMatchObject(before);
}

async function expectDoneOnce(world, done, endings = ["done"]) {
  const { git, model, slow, slowIn, marks } = world;
  expect(done.status).toBe("done");
  expect(git("show", "main:words.txt")).toBe("one");
  expect(git("rev-parse", "main")).toBe(git("rev-parse", done.branch));
  expect(git("rev-list", "--count", "main")).toBe("2");
  expect(git("status", "--porcelain")).toBe("");
  expect(model.requests.map(({ who, step }) => `${who} ${step}`)).toEqual([
    ...["root 0", "root 1", "root 2"],
    ...["review:root 0", "review:root 1"],
  ]);
  // A check that was cut off has no result, so it alone runs again.
  const checks = slowIn === "check" ? ["check", "check"] : ["check"];
  expect(readFileSync(marks, "utf8").trim().split("\n")).toEqual(["work", ...checks, "review"]);
  const log = await printed(world, ["log"]);
  const ofKind = (kind) => log.filter((event) => event.kind === kind);
  expect(log.map(({ seq }) => seq)).toEqual(log.map((_, at) => at + 1));
  expect(ofKind("task-ended").map(({ status }) => status)).toEqual(endings);
  expect(ofKind("landed")).toHaveLength(1);
  if (slowIn) await slow.ended();
}
