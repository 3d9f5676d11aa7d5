// Usage: node scripts/measure-statusline.mjs [cli.js]
// Times `muster statusline` and `node -e 0` in turn, in a new checkout where Muster is in use.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

const ROUNDS = 41;
const MOST_TIMES_NODE = 2.5;

const cli = resolve(process.argv[2] ?? "dist/cli.js");
const cwd = mkdtempSync(join(tmpdir(), "muster-statusline-"));
const env = { PATH: process.env.PATH, HOME: cwd, MUSTER_HOME: join(cwd, "state") };
const input = JSON.stringify({ workspace: { current_dir: cwd } });

function time(...args) {
  const start = performance.now();
  execFileSync(process.execPath, args, { cwd, env, input });
  return performance.now() - start;
}

function median(times) {
  return times.sort((a, b) => a - b)[Math.floor(times.length / 2)];
}

try {
  const git = (...args) => execFileSync("git", args, { cwd, env });
  git("init", "-q");
  git("-c", "user.name=m", "-c", "user.email=m@example.com", "commit", "--allow-empty", "-qm", "m");
  time(cli, "init");
  const rounds = Array.from({ length: ROUNDS }, () => [time("-e", "0"), time(cli, "statusline")]);
  const [node, line] = [0, 1].map((side) => median(rounds.map((round) => round[side])));
  const ratio = line / node;
  console.log(`node -e 0: ${node.toFixed(0)} ms`);
  console.log(`statusline: ${line.toFixed(0)} ms, ${ratio.toFixed(2)} times as long`);
  process.exitCode = ratio <= MOST_TIMES_NODE ? 0 : 1;
} finally {
  rmSync(cwd, { recursive: true });
}
