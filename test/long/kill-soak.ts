import { execFileSync } from "node:child_process";
import {
  appendFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  watch,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFailed, onTestFinished, test } from "vitest";
import { makeDice } from "../simulation/time.ts";
import { bash, call, say, startModel } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";

const KILLS = Number(process.env.MUSTER_TEST_KILLS ?? 1000);
const IDS = ["a", "b", "c"];
const MEND = "sed -i '/^[<=>]\\{7\\}/d' shared.txt";

/** A team run in which two tasks conflict. Each command writes a new word, in and outside its copy. */
async function makeTeamRun(gate = async () => {}) {
  const world = makeMuster({ "shared.txt": "start\n" });
  const outside = join(world.root, "outside");
  const ledger = join(outside, "ledger.txt");
  mkdirSync(outside);
  writeFileSync(ledger, "");
  let words = 0;
  const worker =
    (id) =>
    async ({ step, news }) => {
      await gate();
      if (/conflict/i.test(news)) return bash(MEND);
      if (step === 0) return bash(`sleep 3600 # ${world.root}`, { background: true });
      const word = `word-${++words}`;
      const file = step === 1 ? "shared.txt" : `${id}.txt`;
      return step < 4
        ? bash(`echo ${word} >> ${ledger}; echo ${word} >> ${file} && echo wrote-${word}`)
        : say(`RESULT-${id}.`);
    };
  const tasks = IDS.map((id) => ({
    id,
    title: id,
    description: "Do it.",
    checks: ["true"],
    after: id === "c" ? ["a"] : [],
  }));
  const model = await startModel({
    root: [call("delegate", { tasks })],
    ...Object.fromEntries(IDS.map((id) => [id, worker(id)])),
  });
  const flags = [...model.flags, "--check", "true", "--allow-path", outside];

  const expectNothingLostOrRepeated = ({ branch, status, tasks }) => {
    expect([status, ...tasks.map((task) => task.status)], JSON.stringify(tasks)).toEqual(
      Array(5).fill("done"),
    );
    const ran = readFileSync(ledger, "utf8").split("\n").filter(Boolean);
    expect(ran).toEqual([...new Set(ran)]);
    const landed = world.git("grep", "-h", "word-", branch).split("\n");
    const { heard } = model.of("root").at(-1);
    for (const id of IDS) {
      const told =
        model
          .of(id)
          .at(-1)
          .heard.match(/(?<=wrote-)word-\d+/g) ?? [];
      expect(landed).toEqual(expect.arrayContaining(told));
      expect(heard.split(`RESULT-${id}.`)).toHaveLength(2);
    }
    expect(processesIn(world.root)).toEqual([]);
    world.git("fsck", "--no-dangling");
  };
  return { ...world, model, flags, expectNothingLostOrRepeated };
}

/** Those whose environment names this folder, as that of all that a run starts does. */
function processesIn(folder) {
  const read = (pid, name) => {
    try {
      return readFileSync(`/proc/${pid}/${name}`, "latin1");
    } catch {
      return "";
    }
  };
  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  return pids
    .filter((pid) => read(pid, "environ").includes(folder))
    .map((pid) => read(pid, "cmdline"));
}

/** Resolves at the given number of announced commits, so that kills fall within the work. */
function afterCommits(home, count) {
  mkdirSync(join(home, "wake"), { recursive: true });
  const watcher = watch(join(home, "wake"));
  const reached = new Promise((resolve) => {
    let left = count;
    watcher.on("change", () => --left <= 0 && resolve());
  });
  return { reached, stop: () => watcher.close() };
}

test(`${KILLS} kills lose nothing, repeat nothing and leave nothing running`, async () => {
  const dice = makeDice(1);
  const tally = { kills: 0, runs: 0, outcomesUnknown: 0 };
  while (tally.kills < KILLS) {
    const { start, json, env, flags, model, expectNothingLostOrRepeated } = await makeTeamRun();
    const sandbox = ["--sandbox", tally.runs % 2 === 0 ? "on" : "off"];
    for (let args = ["run", "Do it", ...flags, ...sandbox]; ; args = ["resume"]) {
      const commits = afterCommits(env.MUSTER_HOME, 2 + dice.below(40));
      const command = start(args);
      await Promise.race([command.done, commits.reached.then(() => sleep(dice.below(60)))]);
      commits.stop();
      const { signal, code, stderr } = await command.kill();
      if (signal === null) {
        expect(code, stderr).toBe(0);
        break;
      }
      tally.kills += 1;
    }
    expectNothingLostOrRepeated(await json(["resume"]));
    tally.runs += 1;
    for (const id of IDS)
      tally.outcomesUnknown += model.of(id).at(-1).heard.split("Outcome unknown").length - 1;
    console.log(JSON.stringify(tally));
  }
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
    const { muster, json, env, flags, expectNothingLostOrRepeated } = await makeTeamRun(fill);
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
    expectNothingLostOrRepeated(resumed);
  },
);

test("a run sits out another process that keeps the store locked for 15 s", async () => {
  const { json, env, flags, model, expectNothingLostOrRepeated } = await makeTeamRun();
  const running = json(["run", "Do it", ...flags]);
  await until("the tasks are at work", () => model.requests.length > 3);
  const other = new DatabaseSync(join(env.MUSTER_HOME, "store.db"), { timeout: 5000 });
  other.exec("begin immediate");
  await sleep(15_000);
  other.close();
  expectNothingLostOrRepeated(await running);
});
