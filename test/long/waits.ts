// What a person waits for around the model: copies, setup and checks. Each is measured beside its
// baseline, turn by turn, and a figure is the median of its rounds.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { idsOf, makeMeasured, median } from "../support/measured-run.ts";
import { bash, say, verdict, write } from "../support/model-server.ts";

const ROUNDS = Number(process.env.MUSTER_TEST_ROUNDS ?? 5);

/** A worker that takes `steps`, thinks for `thinkMs()`, and reports. Gives when each thing happened. */
async function makeTimed(steps, files, thinkMs) {
  const at = {};
  const note = (name, answer) => {
    at[name] = performance.now();
    return answer;
  };
  const root = async ({ step }) => {
    if (step === 0) note("request");
    if (step === 1) note("result");
    if (step < steps.length) return steps[step];
    await sleep(thinkMs());
    return note("report", say("Done."));
  };
  const world = await makeMeasured(
    { root, "review:root": () => note("review", verdict("holds")) },
    files,
  );
  const run = async (...flags) => {
    const { result, startedAt } = await world.timed("run", "Do it", ...world.model.flags, ...flags);
    expect(result.status).toBe("done");
    const { request, report, review } = at;
    const times = { toRequest: request - startedAt, toResult: at.result - startedAt };
    return { ...times, toReview: review - report, result };
  };
  const time = (command) => {
    const startedAt = performance.now();
    execFileSync("sh", ["-c", command], { cwd: world.top, env: world.env, stdio: "ignore" });
    return performance.now() - startedAt;
  };
  return { ...world, run, time };
}

/** `round` gives milliseconds by name. The first is the baseline, and `targets` are shares of it. */
async function compare(targets, round) {
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push(await round(rounds.length));
  const names = Object.keys(rounds[0]);
  const of = (name) => median(rounds.map((each) => each[name]));
  for (const name of names) {
    const all = rounds.map((each) => Math.round(each[name])).join(" ");
    const share = `${(of(name) / of(names[0])).toFixed(2)} times, target ${targets[name] ?? "none"}`;
    console.log(
      `${name}: ${Math.round(of(name))} ms (${all})${name === names[0] ? "" : `, ${share}`}`,
    );
  }
}

const testOf = (name, body) => `test("${name}", async () => { ${body} });\n`;
const SLOW_PARTS = {
  waits: "await new Promise((resolve) => setTimeout(resolve, 4000));",
  computes: "let sum = 0; for (let at = 0; at < 1e9; at++) sum += at % 7; assert.ok(sum);",
};

test.each(Object.keys(SLOW_PARTS))("a fix with a new test, in a suite that %s", async (kind) => {
  const head = `import assert from "node:assert";\nimport { test } from "node:test";\nimport { half } from "./half.mjs";\n`;
  const old =
    head + testOf("is slow", SLOW_PARTS[kind]) + testOf("halves", "assert.equal(half(4), 2);");
  const files = { "half.mjs": "export const half = (n) => n >> 1;\n", "half.test.mjs": old };
  const fix = [
    write("half.mjs", "export const half = (n) => n / 2;\n"),
    write("half.test.mjs", old + testOf("halves odd ones", "assert.equal(half(3), 1.5);")),
  ];
  let suiteMs = 0;
  // A worker runs the checks itself before it reports, which takes at least this long.
  const { run, time } = await makeTimed(fix, files, () => suiteMs + 500);
  await compare({ "report to review": 1.6 }, async () => {
    suiteMs = time("node --test");
    const { toReview, result } = await run("--check", "node --test");
    expect(result.tasks[0].receipt.tests).toMatchObject({ passed: 3, added: 1, failOnBase: 1 });
    return { "one run of the checks": suiteMs, "report to review": toReview };
  });
});

test("50,000 files, and a trivial check", async () => {
  let addMs = 0;
  const world = await makeTimed([write("new.txt", "New.")], undefined, () => 2 * addMs);
  const { run, time, root, top, env, git } = world;
  const files = idsOf(50_000).map(
    (id, at) => `M 644 inline src/${Math.floor(at / 100)}/${id}.txt\ndata ${id.length}\n${id}\n`,
  );
  const commit = "commit refs/heads/many\ncommitter Test <test@example.com> 0 +0000\ndata 0\n";
  const input = `${commit}from refs/heads/main\n${files.join("")}`;
  execFileSync("git", ["fast-import", "--quiet"], { cwd: top, env, input });
  git("switch", "-q", "many");
  // A checkout that is in use has an index which is newer than its files.
  time("sleep 1; git status");
  await compare({ "start to first request": 0.5, "report to review": 0.5 }, async (round) => {
    time("sync");
    addMs = time(`git worktree add --detach ${root}/tree-${round}`);
    time("sync");
    const { toRequest, toResult, toReview } = await run("--check", "true");
    time(`rm -rf ${root}/tree-${round}`);
    return {
      "git worktree add": addMs,
      "start to first request": toRequest,
      "start to first result": toResult,
      "report to review": toReview,
    };
  });
});

test("a second run's setup, with 30,000 files in node_modules", async () => {
  const look = bash("test -e node_modules/p299/99.js");
  const [full, bare] = [
    await makeTimed([look], undefined, () => 3000),
    await makeTimed([look], undefined, () => 0),
  ];
  const dependencies = {};
  for (const name of idsOf(300).map((id) => id.replace("t", "p"))) {
    const folder = join(full.root, "packages", name, "package");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), JSON.stringify({ name, version: "1.0.0" }));
    for (let at = 1; at < 100; at++)
      writeFileSync(join(folder, `${at}.js`), `// ${name} ${at}\n`.repeat(200));
    execFileSync("tar", ["-czf", `../${name}.tgz`, "package"], { cwd: join(folder, "..") });
    dependencies[name] = `file:${full.root}/packages/${name}.tgz`;
  }
  full.write({ "package.json": JSON.stringify({ dependencies }), ".gitignore": "node_modules\n" });
  full.time("npm install --no-audit --no-fund && git add -A && git commit -qm Depend");
  const flags = ["--check", "true", "--allow-path", join(full.root, "packages")];
  await full.run(...flags);
  await compare({ "what the setup adds to a run's first result": 0.2 }, async () => {
    full.time("rm -rf node_modules; sync");
    const installMs = full.time("npm ci --offline --no-audit --no-fund");
    full.time("sync");
    const [withSetup, without] = [await full.run(...flags), await bare.run(...flags)];
    expect(full.model.of("root").at(-1).news).toContain("Exit code 0");
    return {
      "npm ci from a warm cache": installMs,
      "what the setup adds to a run's first result": withSetup.toResult - without.toResult,
    };
  });
});
