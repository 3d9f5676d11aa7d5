// Each test does the usual amount of work and then ten times that, and prints both costs.
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, onTestFinished, test } from "vitest";
import { lines, PROJECT, suite, TOTAL } from "../evidence/project.ts";
import { startGitea } from "../support/gitea.ts";
import { idsOf, makeMeasured, median } from "../support/measured-run.ts";
import { bash, call, say, together, write } from "../support/model-server.ts";
import { builtCli, until } from "../support/muster.ts";

/** `measure` gives milliseconds by name. */
async function compare(unit, usual, measure) {
  const [few, many] = [await measure(usual), await measure(10 * usual)];
  for (const name of Object.keys(few)) {
    const [before, after] = [few[name], many[name]].map(Math.round);
    const sizes = `${before} ms with ${usual} ${unit}, ${after} ms with ${10 * usual}`;
    console.log(`${name}: ${sizes}, ${(after / before).toFixed(2)} times as long`);
  }
}

test("how a run's time grows with its tasks", () =>
  compare("tasks", 100, async (count) => {
    // The tree does not grow: tasks take turns at 50 files. The last task comes after all others.
    const FILES = 50;
    const ids = idsOf(count);
    const fileOf = (at) => `${at % FILES}.txt`;
    const { run, plan, git } = await makeMeasured(
      Object.fromEntries(ids.map((id, at) => [id, [write(fileOf(at), id)]])),
      Object.fromEntries(idsOf(FILES).map((_, at) => [fileOf(at), "Nobody yet."])),
    );
    const tasks = ids.map((id, at) => ({ id, after: at < FILES ? [] : [ids[at - FILES]] }));
    tasks.at(-1).after = ids.slice(0, -1);
    const { result, ms } = await run(...plan(tasks));
    expect(result.tasks.filter(({ status }) => status === "done")).toHaveLength(count + 1);
    expect(git("show", `${result.branch}:${fileOf(count - 1)}`)).toBe(ids.at(-1));
    return { "A plan of tasks that each write a file": ms };
  }));

test("how a run's time grows with the repository's files", () =>
  compare("files", 5000, async (count) => {
    const world = await makeMeasured({ root: [write("new.txt", "New.")] });
    const { run, git } = world;
    importFiles(world, count);
    const { result, ms } = await run("--check", "test -f new.txt");
    expect(git("diff", "--name-only", "HEAD", result.branch)).toBe("new.txt");
    return { "A run that writes a file and checks it": ms };
  }));

test("how commands slow down as runs are stored", () =>
  compare("stored runs", 100, async (count) => {
    let requestedAt = 0;
    const world = await makeMeasured({
      root: () => {
        requestedAt = performance.now();
        return say("Done.");
      },
    });
    storeCopies(world, (await world.run()).result.run, count - 1);
    expect((await world.json(["status", "--all"])).runs.length).toBeGreaterThan(1);
    const statuses = [];
    const starts = [];
    for (let round = 0; round < 5; round++) {
      statuses.push((await world.timed("status")).ms);
      const { startedAt } = await world.run();
      starts.push(requestedAt - startedAt);
    }
    return { status: median(statuses), "From start to first request": median(starts) };
  }));

const NEW_TEST = "test/tax.test.mjs";
const ADD_TAX = together(
  write("price.mjs", lines(TOTAL, "export const taxed = (sum) => sum * 1.25;")),
  write(NEW_TEST, suite('test("taxes", () => assert.equal(price.taxed(8), 10));')),
);

test("how Muster's own cost grows with the tests in the suite", () =>
  compare("tests", 500, async (count) => {
    // The work adds a test, and removes one from a large file, so that every tree is checked.
    const paths = idsOf(10).map((id) => `test/${id}.test.mjs`);
    const testsIn = (path) =>
      idsOf(count / paths.length).map(
        (id, at) => `test("${id} of ${path}", () => assert.equal(price.total([${at}]), ${at}));`,
      );
    const accepted_changes = [paths[0]];
    const world = await makeMeasured(
      {
        root: [ADD_TAX, bash(`sed -i '$d' ${paths[0]}`)],
        "review:root": [call("verdict", { result: "holds", reason: "Fine.", accepted_changes })],
      },
      {
        "price.mjs": lines(TOTAL),
        ...Object.fromEntries(paths.map((path) => [path, suite(...testsIn(path))])),
      },
    );
    const args = ["run", "Do it", ...world.model.flags, "--check", "node --test"];
    const { result, ownMs } = await withOwnTime(world, args);
    expect(result.tasks[0].receipt).toMatchObject({
      tests: { passed: count, added: 1, failOnBase: 1 },
      findings: [{ path: paths[0], acceptedBy: "reviewer" }],
    });
    return { "Muster's CPU time for a run with a new test and a finding": ownMs };
  }));

test("how a run's time grows with its changed files", () =>
  compare("changed files", 100, async (count) => {
    // One in five is a test's helper, which the verifiers put back as it was.
    const fileOf = (id, at) => [
      `${at % 5 === 0 ? "test/support" : "src"}/${id}.mjs`,
      lines(...idsOf(40).map((name, line) => `export const ${name} = () => "${id} old ${line}";`)),
    ];
    const world = await makeMeasured(
      { root: [ADD_TAX, bash("sed -i 's/old 2/new 2/' src/* test/support/*")] },
      { ...PROJECT, ...Object.fromEntries(idsOf(count - 2).map(fileOf)) },
    );
    const args = ["run", "Do it", ...world.model.flags, "--check", "node --test test/*.test.mjs"];
    const { result, ms, ownMs } = await withOwnTime(world, args);
    expect(result).toMatchObject({
      size: { files: count },
      tasks: [{ receipt: { verdict: "holds", tests: { failOnBase: 1 } } }],
    });
    return { "A reviewed run with a new test": ms, "Muster's CPU time in that": ownMs };
  }));

test("how following a pull request slows down with its comments", async () => {
  const gitea = await startGitea();
  onTestFinished(() => gitea.stop());
  await compare("comments", 20, async (count) => {
    const world = await makeMeasured({ root: [write("new.txt", "New.")] });
    const { api } = await gitea.host(world);
    const pass = (commit) =>
      api("colleague", "POST", `/statuses/${commit}`, { context: "ci", state: "success" });
    await pass(world.git("rev-parse", "HEAD"));
    const following = ["--forge", "gitea", "--pr", "--until", "green", "--poll", "0.1s"];
    const opening = world.start(["run", "Do it", ...world.model.flags, ...following]);
    const pull = await until("it is open", async () => (await api("owner", "GET", "/pulls"))[0]);
    await opening.kill();
    const bodies = idsOf(count).map((id) => `Comment ${id}: ${"please explain. ".repeat(15)}`);
    for (const body of bodies) await api("colleague", "POST", "/issues/1/comments", { body });
    await pass(pull.head.sha);
    const { result, ms, ownMs } = await withOwnTime(world, ["resume"]);
    expect(result).toMatchObject({ status: "done", pullRequest: { ci: "green" } });
    const { heard } = world.model.of("root").at(-1);
    expect(heard.match(/(?<=Comment )t\d+/g)).toEqual(idsOf(count));
    return { "Hearing and answering them all": ms, "Muster's CPU time in that": ownMs };
  });
});

/** Times a command, and also the CPU of its own process, without the programs that it starts. */
async function withOwnTime({ root, json }, args) {
  const [cli, figure] = [join(root, "timed.mjs"), join(root, "own-time.json")];
  const program = lines(
    'import { writeFileSync } from "node:fs";',
    `process.on("exit", () => writeFileSync(${JSON.stringify(figure)}, JSON.stringify(process.cpuUsage())));`,
    `await import(${JSON.stringify(builtCli())});`,
  );
  writeFileSync(cli, program);
  const startedAt = performance.now();
  const result = await json(args, 0, { cli });
  const ms = performance.now() - startedAt;
  const { user, system } = JSON.parse(readFileSync(figure, "utf8"));
  return { result, ms, ownMs: (user + system) / 1000 };
}

/** Stores a real run's rows and ref again under other ids, which is quicker than making each run. */
function storeCopies({ env, top, git }, run, count) {
  const store = new DatabaseSync(join(env.MUSTER_HOME, "store.db"));
  const ids = idsOf(count).map((id) => `copy${id}`);
  store.exec("begin");
  for (const table of ["runs", "terms", "tasks", "conversations", "entries", "events"]) {
    const key = table === "runs" ? "id" : "run";
    for (const row of store.prepare(`select * from ${table} where ${key} = ?`).all(run)) {
      const marks = Object.keys(row).map(() => "?");
      const insert = store.prepare(`insert into ${table} values (${marks})`);
      for (const [at, id] of ids.entries()) {
        const copy = { ...row, [key]: id, data: row.data.replaceAll(`"${run}"`, `"${id}"`) };
        insert.run(...Object.values(table === "runs" ? { ...copy, number: -at } : copy));
      }
    }
  }
  store.exec("commit");
  store.close();
  const head = git("rev-parse", "HEAD");
  const input = ids.map((id) => `create refs/muster/${id}/base ${head}\n`).join("");
  execFileSync("git", ["update-ref", "--stdin"], { cwd: top, env, input });
}

/** Commits files straight into a pack, as a clone has them. */
function importFiles({ env, top, git }, count) {
  const files = idsOf(count).map(
    (id, at) => `M 644 inline src/${Math.floor(at / 100)}/${id}.txt\ndata ${id.length}\n${id}\n`,
  );
  const commit = "commit refs/heads/many\ncommitter Test <test@example.com> 0 +0000\ndata 0\n";
  const input = `${commit}from refs/heads/main\n${files.join("")}`;
  execFileSync("git", ["fast-import", "--quiet"], { cwd: top, env, input });
  git("switch", "-q", "many");
}
