// Each test does the usual amount of work and then ten times that, and prints both costs.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, test } from "vitest";
import { idsOf, makeMeasured, median } from "../support/measured-run.ts";
import { say, write } from "../support/model-server.ts";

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
