// Usage: node scripts/measure-panes.mjs [cli.js]
// Times a block from the moment that herdr's stand-in writes its event until this process, which
// is not the watcher's, reads the decision in the store.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { startHerdr } from "../test/panes/herdr.mjs";

const ROUNDS = 101;
const MOST_MS = 50;
const PATIENCE_MS = 20_000;

const cli = resolve(process.argv[2] ?? "dist/cli.js");
const cwd = mkdtempSync(join(tmpdir(), "muster-panes-"));
const socket = join(cwd, "herdr.sock");
const env = { PATH: process.env.PATH, HOME: cwd, MUSTER_HOME: join(cwd, "state") };

async function timeUntil(test) {
  const start = performance.now();
  while (!test()) {
    if (performance.now() - start > PATIENCE_MS) throw new Error("The watcher did not respond.");
    await sleep(1);
  }
  return performance.now() - start;
}

execFileSync("git", ["init", "-q"], { cwd, env });
const herdr = await startHerdr(socket);
herdr.set("w1:p1", "working", { cwd });
const args = [cli, "watch", "--backend", "herdr", "--server", socket];
const watcher = spawn(process.execPath, args, { cwd, env, stdio: "ignore" });
const closed = once(watcher, "close");
try {
  await timeUntil(() => herdr.covers("w1:p1"));
  const store = new DatabaseSync(join(env.MUSTER_HOME, "store.db"), { timeout: PATIENCE_MS });
  const open = store.prepare("select 1 from decisions where open = 1");
  const times = [];
  while (times.length < ROUNDS) {
    herdr.set("w1:p1", "blocked");
    times.push(await timeUntil(() => open.get()));
    herdr.set("w1:p1", "working");
    await timeUntil(() => !open.get());
    await sleep(20);
  }
  times.sort((a, b) => a - b);
  const [median, high] = [0.5, 0.95].map((share) => times[Math.floor(ROUNDS * share)]);
  console.log(
    `event to inbox: median ${median.toFixed(1)} ms, 95th percentile ${high.toFixed(1)} ms`,
  );
  process.exitCode = median <= MOST_MS ? 0 : 1;
} finally {
  watcher.kill();
  await closed;
  herdr.close();
  rmSync(cwd, { recursive: true });
}
