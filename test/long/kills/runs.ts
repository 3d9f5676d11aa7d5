// The real runs that the kill soak interrupts. Each has `play`, which is given a way to see one
// command through its kills, and `expectWhole`, which is given the run's last report.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, vi } from "vitest";
import { OWN_MARK } from "../../../src/forge/hearing.ts";
import { ADDS, lines, PROJECT, suite, TESTS, TOTAL } from "../../evidence/project.ts";
import { bash, call, say, startModel } from "../../support/model-server.ts";
import { makeMuster } from "../../support/muster.ts";

const MEND = "sed -i '/^[<=>]\\{7\\}/d' shared.txt";
const SHARED = { "shared.txt": "start\n" };
const times = (text, part) => text.split(part).length - 1;

/** A checkout in which each of an agent's commands writes a new word, in and outside its copy. */
async function makeWorld(files, scriptsOf) {
  const world = makeMuster(files);
  const outside = join(world.root, "outside");
  const ledger = join(outside, "ledger.txt");
  mkdirSync(outside);
  writeFileSync(ledger, "");
  let words = 0;
  const addWord = (file, first = "true") => {
    const word = `word-${++words}`;
    return bash(
      `echo ${word} >> ${ledger}; ${first} && echo ${word} >> ${file} && echo wrote-${word}`,
    );
  };
  /** It adds a word whenever it is asked for something, and again if that may not have happened. */
  const worker =
    (file, first?) =>
    ({ news }) =>
      news.includes("wrote-word") ? say("Written.") : addWord(file, first);
  const model = await startModel(scriptsOf({ ...world, addWord, worker }));
  const heardBy = (id) => model.of(id).at(-1).heard;
  const wordsOf = (id) => heardBy(id).match(/(?<=wrote-)word-\d+/g) ?? [];
  const wordsAt = (ref) => world.git("grep", "-h", "word-", ref).split("\n");

  /** All that these agents were told they had written is at `ref`, once. */
  const expectWork = (ref, ids) => {
    const landed = wordsAt(ref);
    expect(landed).toEqual([...new Set(landed)]);
    expect(landed).toEqual(expect.arrayContaining(ids.flatMap(wordsOf)));
  };
  const expectCleanEnd = async ({ status, tasks }) => {
    expect([status, ...tasks.map((task) => task.status)], JSON.stringify(tasks)).toEqual(
      Array(tasks.length + 1).fill("done"),
    );
    const ran = readFileSync(ledger, "utf8").split("\n").filter(Boolean);
    expect(ran).toEqual([...new Set(ran)]);
    // Copies are removed in the background.
    await vi.waitFor(() => expect(processesIn(world.root)).toEqual([]), { timeout: 10_000 });
    world.git("fsck", "--no-dangling");
  };
  const flags = [...model.flags, "--allow-path", outside];
  return { ...world, model, flags, heardBy, wordsOf, wordsAt, expectWork, expectCleanEnd };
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

/** Three tasks with background jobs, of which two conflict. `gate` comes before each of their replies. */
export async function makeTeamRun({ gate = async () => {} } = {}) {
  const ids = ["a", "b", "c"];
  const tasks = ids.map((id) => ({
    id,
    title: id,
    description: "Do it.",
    checks: ["true"],
    after: id === "c" ? ["a"] : [],
  }));
  const world = await makeWorld(SHARED, ({ root, addWord }) => {
    const worker = async ({ who, step, news }) => {
      await gate();
      if (/conflict/i.test(news)) return bash(MEND);
      if (step === 0) return bash(`sleep 3600 # ${root}`, { background: true });
      return step < 4 ? addWord(step === 1 ? "shared.txt" : `${who}.txt`) : say(`RESULT-${who}.`);
    };
    return {
      root: [call("delegate", { tasks })],
      ...Object.fromEntries(ids.map((id) => [id, worker])),
    };
  });
  const flags = [...world.flags, "--check", "true"];
  return {
    ...world,
    flags,
    play: ({ run }) => run(flags),
    async expectWhole(report) {
      await world.expectCleanEnd(report);
      expect(report.tasks).toHaveLength(4);
      world.expectWork(report.branch, ids);
      for (const id of ids) expect(times(world.heardBy("root"), `RESULT-${id}.`)).toBe(1);
    },
  };
}

/** Under `node --test`, the work adds a function with a test, and removes another test. */
export async function makeEvidenceRun() {
  const put = (path, text) => `printf %s '${text}' > ${path}`;
  const change = [
    put("price.mjs", lines(TOTAL, "export const taxed = (sum) => sum * 1.25;")),
    put(TESTS, suite(ADDS, 'test("taxes", () => assert.equal(price.taxed(8), 10));')),
  ].join(" && ");
  const accept = call("verdict", { result: "holds", reason: "Fine.", accepted_changes: [TESTS] });
  const world = await makeWorld(PROJECT, ({ worker }) => ({
    root: worker("notes.txt", change),
    "review:root": () => accept,
  }));
  return {
    ...world,
    play: ({ run }) => run([...world.flags, "--check", "node --test"]),
    async expectWhole(report) {
      await world.expectCleanEnd(report);
      world.expectWork(report.branch, ["root"]);
      expect(report.tasks[0].receipt).toMatchObject({
        tree: world.git("rev-parse", `${report.branch}^{tree}`),
        tests: { passed: 2, failed: 0, added: 1, failOnBase: 1 },
        findings: [{ path: TESTS, acceptedBy: "reviewer" }],
      });
    },
  };
}

/** Two tries, of which the chosen one lands in the checkout. */
export async function makeTriesRun() {
  const world = await makeWorld(SHARED, ({ worker }) => ({
    "try-1": worker("shared.txt"),
    "try-2": worker("shared.txt"),
  }));
  return {
    ...world,
    play: ({ run }) => run([...world.flags, "--check", "true", "--tries", "2", "--land"]),
    async expectWhole(report) {
      await world.expectCleanEnd(report);
      const [other, chosen] = report.tries.toSorted((one, two) => one.chosen - two.chosen);
      expect([other.chosen, chosen.chosen]).toEqual([false, true]);
      world.expectWork("main", [chosen.task]);
      world.expectWork(other.branch, [other.task]);
      for (const word of world.wordsOf(other.task))
        expect(world.wordsAt("main")).not.toContain(word);
      expect(world.git("rev-list", "--count", "main")).toBe("2");
      expect(world.git("status", "--porcelain")).toBe("");
    },
  };
}

/** A finished run, a commit of the person's that conflicts with it, and `muster update`. */
export async function makeUpdateRun() {
  const world = await makeWorld(SHARED, ({ worker }) => ({ root: worker("shared.txt", MEND) }));
  return {
    ...world,
    async play({ run, repeat }) {
      await run([...world.flags, "--check", "true"]);
      world.commit({ "shared.txt": "start\nmine\n" });
      await repeat(["update"]);
    },
    async expectWhole(report) {
      await world.expectCleanEnd(report);
      world.expectWork(report.branch, ["root"]);
      const merged = world.git("show", `${report.branch}:shared.txt`).split("\n");
      expect(merged.filter((line) => !line.startsWith("word-"))).toEqual(["start", "mine"]);
      expect(times(world.heardBy("root"), "main has moved")).toBe(1);
      world.git("merge-base", "--is-ancestor", "main", report.branch);
    },
  };
}

const MERGE_STYLES = ["merge", "squash"];

/** A pull request whose first head is red, whose second gets a comment, and whose third is green. */
export async function makePullRequestRun({ gitea, dice }) {
  const world = await makeWorld(SHARED, ({ worker }) => ({ root: worker("shared.txt") }));
  const { api } = await gitea.host(world);
  const default_merge_style = dice.pick(MERGE_STYLES);
  await api("owner", "PATCH", "", { has_pull_requests: true, default_merge_style });
  const colleague = (path, body) => api("colleague", "POST", path, body);
  const ci = (commit, state, description = "") =>
    colleague(`/statuses/${commit}`, { context: "ci", state, description });
  await ci(world.git("rev-parse", "HEAD"), "success");
  const doings = [
    (head) => ci(head, "failure", "LINT-IS-RED"),
    () => colleague("/issues/1/comments", { body: "NEEDS-DOCS" }),
    (head) => ci(head, "success"),
  ];
  const heads = [];
  const following = ["--forge", "gitea", "--pr", "--merge", "--poll", "0.2s"];
  return {
    ...world,
    play: ({ run }) => run([...world.flags, "--check", "true", ...following]),
    async afterKill(stages) {
      if (!stages.includes("follow") && stages.length > 0) return;
      const [pull] = await api("owner", "GET", "/pulls");
      if (pull === undefined || heads.includes(pull.head.sha)) return;
      await doings[heads.push(pull.head.sha) - 1](pull.head.sha);
    },
    async expectWhole(report) {
      await world.expectCleanEnd(report);
      expect(report.pullRequest).toMatchObject({ state: "merged", rounds: 2 });
      const pulls = await api("owner", "GET", "/pulls?state=all");
      expect(pulls).toMatchObject([{ state: "closed", head: { sha: heads[2] } }]);
      // Gitea keeps no record of a merge whose request was cut off.
      if (!pulls[0].merged) expect(pulls[0].body).toContain("its base has all of its changes");
      const comments = await api("owner", "GET", "/issues/1/comments");
      expect(comments.filter(({ body }) => body.includes(OWN_MARK))).toHaveLength(2);
      for (const feedback of ["LINT-IS-RED", "NEEDS-DOCS"])
        expect(times(world.heardBy("root"), feedback)).toBe(1);
      world.git("fetch", "-q", "origin", "main");
      world.expectWork("FETCH_HEAD", ["root"]);
      expect(world.git("rev-list", "--count", "--first-parent", "main..FETCH_HEAD")).toBe("1");
    },
  };
}
