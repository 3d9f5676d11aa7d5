import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, rmSync, symlinkSync, watch } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { codeCacheOf } from "../../src/settings/home.ts";
import { makeDice } from "../simulation/time.ts";
import { startGitea } from "../support/gitea.ts";
import { until } from "../support/muster.ts";
import {
  makeEvidenceRun,
  makePullRequestRun,
  makeTeamRun,
  makeTriesRun,
  makeUpdateRun,
} from "./kills/runs.ts";

const KILLS = Number(process.env.MUSTER_TEST_KILLS ?? 2000);
const SEED = Number(process.env.MUSTER_TEST_SEED ?? 1);
const LANES = 2;
const MOST_FAILURES = 5;
/**
 * How long a command may live after its first commit, as a share of the time up to that commit, so
 * that a slow machine has its kills in the same places. It grows while the run does not get on.
 */
const LIFE = { first: 0.3, growth: 1.4, most: 500 };
const RUNS = {
  "pull request": makePullRequestRun,
  team: makeTeamRun,
  evidence: makeEvidenceRun,
  update: makeUpdateRun,
  tries: makeTriesRun,
};

/** Starts a command, and kills it after that `life`, unless it has ended by then. */
async function killAfter({ start, env }, args, life) {
  const folder = join(env.MUSTER_HOME, "wake");
  mkdirSync(folder, { recursive: true });
  const watcher = watch(folder);
  const command = start(args);
  const startedAt = performance.now();
  const due = once(watcher, "change").then(() => sleep(life * (performance.now() - startedAt)));
  await Promise.race([command.done, due]);
  watcher.close();
  return command.kill();
}

/** The stages of the tasks whose steps were under way, and a text that changes as the run gets on. */
function stateOf({ env }) {
  // A writer would recover the log on Muster's behalf.
  const store = new DatabaseSync(join(env.MUSTER_HOME, "store.db"), { readOnly: true });
  const tasks = store.prepare("select stage, holder from tasks").all();
  const replies = store.prepare("select count(*) from events where kind = 'reply'").all();
  store.close();
  const held = tasks.filter(({ holder }) => holder !== null);
  return {
    stages: [...new Set(held.map(({ stage }) => stage))],
    progress: JSON.stringify([tasks.map(({ stage }) => stage), replies]),
  };
}

/** Runs `first`, and after each kill `again`, until one of them ends by itself. */
async function killUntilDone(world, [first, again], { dice, onKill }) {
  let [life, before] = [LIFE.first, ""];
  for (let args = first; ; args = again) {
    const { signal, code, stdout, stderr } = await killAfter(world, args, dice.random() * life);
    if (signal === null) return expect(code, stderr + stdout).toBe(0);
    const { stages, progress } = stateOf(world);
    onKill(stages);
    await world.afterKill?.(stages);
    life = progress === before ? life * LIFE.growth : LIFE.first;
    expect(life, "the run does not get on").toBeLessThan(LIFE.most);
    before = progress;
  }
}

/** A command that is killed saves no compiled code, so all runs share that of a first one. */
async function makeCodeCache() {
  const world = await makeEvidenceRun();
  await world.play({ run: (flags) => killAfter(world, ["run", "Do it", ...flags], 0) });
  await world.expectWhole(await world.json(["resume"]));
  return ({ env }) => {
    const link = codeCacheOf(env.MUSTER_HOME);
    mkdirSync(dirname(link), { recursive: true });
    symlinkSync(codeCacheOf(world.env.MUSTER_HOME), link);
  };
}

test(`${KILLS} kills lose nothing, repeat nothing and leave nothing running`, async () => {
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop());
  const dice = makeDice(SEED);
  const shareCodeWith = await makeCodeCache();
  const kinds = process.env.MUSTER_TEST_RUNS?.split(",") ?? Object.keys(RUNS);
  const tally = Object.fromEntries(kinds.map((kind) => [kind, { runs: 0, kills: 0, cutOff: 0 }]));
  const total = (name) => kinds.reduce((sum, kind) => sum + tally[kind][name], 0);
  const failures = [];
  const startedAt = Date.now();

  async function playOne(kind) {
    const counts = tally[kind];
    const sandbox = ["--sandbox", counts.runs++ % 2 === 0 ? "on" : "off"];
    const world = await RUNS[kind]({ gitea, dice });
    shareCodeWith(world);
    const onKill = (stages) => {
      for (const name of ["kills", ...(stages.length > 0 ? stages : ["between steps"])])
        counts[name] = (counts[name] ?? 0) + 1;
    };
    const seeThrough = (...commands) => killUntilDone(world, commands, { dice, onKill });
    try {
      await world.play({
        run: (flags) => seeThrough(["run", "Do it", ...flags, ...sandbox], ["resume"]),
        repeat: (args) => seeThrough(args, args),
      });
      await world.expectWhole(await world.json(["resume"]));
    } catch (error) {
      failures.push(`${kind}: ${error.message}`);
      console.error(kind, sandbox, error, (await world.muster(["log"])).stdout);
    }
    const lasts = new Map(world.model.requests.map(({ who, heard }) => [who, heard]));
    for (const heard of lasts.values()) counts.cutOff += heard.split("Outcome unknown").length - 1;
    const seconds = Math.round((Date.now() - startedAt) / 1000);
    console.log(`${total("kills")} kills in ${total("runs")} runs, after ${seconds} s`);
  }

  // Each kind is played at least once, and then the one that has had the fewest kills.
  const next = () =>
    kinds.find((kind) => tally[kind].runs === 0) ??
    (total("kills") < KILLS && kinds.toSorted((a, b) => tally[a].kills - tally[b].kills)[0]);
  const lane = async () => {
    for (let kind = next(); kind && failures.length < MOST_FAILURES; kind = next())
      await playOne(kind);
  };
  await Promise.all(Array.from({ length: LANES }, lane));
  console.log("A kill counts for each stage in which it cut a step short. `cutOff` counts calls.");
  console.table(tally);
  expect(failures).toEqual([]);
});

test.runIf(process.getuid() === 0).each(Array.from({ length: 15 }, (_, at) => at + 2))(
  "a disk that fills at model call %i interrupts the run, which then resumes",
  async (fullAt) => {
    let calls = 0;
    let log = "";
    const fill = async () => {
      if (++calls !== fullAt) return;
      expect(() => appendFileSync(filler, Buffer.alloc(64 * 1024 * 1024))).toThrow(/ENOSPC/);
    };
    const { muster, json, env, flags, expectWhole } = await makeTeamRun({ gate: fill });
    onTestFailed(() => console.error(log));
    const filler = join(env.MUSTER_HOME, "filler");
    mkdirSync(env.MUSTER_HOME);
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=32m", "tmpfs", env.MUSTER_HOME]);
    onTestFinished(() => void execFileSync("umount", ["--lazy", env.MUSTER_HOME]));
    const { code, stderr } = await muster(["run", "Do it", ...flags]);
    expect([code, stderr]).toEqual([1, expect.stringMatching(/disk/i)]);
    expect(stderr).not.toMatch(/\n\s+at /);
    rmSync(filler);
    const resumed = await json(["resume"]);
    log = (await muster(["log"])).stdout;
    await expectWhole(resumed);
  },
);

test("a run sits out another process that keeps the store locked for 15 s", async () => {
  const { json, env, flags, model, expectWhole } = await makeTeamRun();
  const running = json(["run", "Do it", ...flags]);
  await until("the tasks are at work", () => model.requests.length > 3);
  const other = new DatabaseSync(join(env.MUSTER_HOME, "store.db"), { timeout: 5000 });
  other.exec("begin immediate");
  await sleep(15_000);
  other.close();
  await expectWhole(await running);
});
