// The suites here take turns or meet by marks in a folder, so no test depends on a time.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRunning, makeLibrary } from "../support/library.ts";
import { together, write } from "../support/model-server.ts";
import { until } from "../support/muster.ts";
import { tempFolder } from "../support/temp.ts";
import { ADDS, lines, PROJECT, ROUNDS, suite, TESTS, TOTAL } from "./project.ts";

const HALVES = 'test("halves", () => assert.equal(price.half(3), 1.5));';
const change = (test = HALVES) =>
  together(
    write("price.mjs", lines(TOTAL, "export const half = (n) => n / 2;")),
    write(TESTS, suite(ROUNDS, ADDS, test)),
  );

/** Shell text that notes each round by its port, and holds the three after the base's until all have begun. */
function meeting(folder) {
  const note = `echo $MUSTER_PORT >> ${folder}/rounds`;
  return `${note}; while n=$(wc -l < ${folder}/rounds); [ $n -eq 2 -o $n -eq 3 ]; do sleep 0.02; done`;
}

async function runWith(work, check, more = {}) {
  const world = await makeLibrary({ root: [work] }, PROJECT);
  const { status, tasks } = await world.run({
    check: [check],
    review: false,
    max_fixes: 0,
    ...more,
  });
  const rounds = (await world.events("check")).map(({ tree, exit }) => `${tree} ${exit}`);
  return { status, receipt: tasks[0].receipt, rounds, findings: await world.events("finding") };
}

test("the candidate and the verifiers' two trees are checked at once, each with its own ports", async () => {
  const folder = tempFolder();
  const { receipt, rounds } = await runWith(change(), `${meeting(folder)}; node --test`);
  expect(receipt).toMatchObject({ tests: { passed: 3, added: 1, failOnBase: 1 }, findings: [] });
  expect(rounds.toSorted()).toEqual(["base 0", "candidate 0", "new-tests 1", "old-tests 0"]);
  const [, ...ports] = readFileSync(join(folder, "rounds"), "utf8").trim().split("\n");
  expect(new Set(ports).size).toBe(3);
});

test("with serial_checks, no two rounds overlap", async () => {
  const lock = join(tempFolder(), "lock");
  const check = `mkdir ${lock} || exit 9; node --test; code=$?; rmdir ${lock}; exit $code`;
  const { rounds } = await runWith(change(), check, { serial_checks: true });
  expect(rounds).toEqual(["base 0", "candidate 0", "old-tests 0", "new-tests 1"]);
});

test("suites that fail in each other's company cost no fix and make no finding", async () => {
  const folder = tempFolder();
  const failsInCompany = `n=$(wc -l < ${folder}/rounds); [ $n -ne 4 ] || exit 9`;
  const { status, receipt } = await runWith(
    change(),
    `${meeting(folder)}; ${failsInCompany}; node --test`,
  );
  expect([status, receipt.findings, receipt.tests.failOnBase]).toEqual(["done", [], 1]);
  expect(receipt.notes).toEqual([expect.stringContaining("use --serial-checks")]);
});

test("a new test that fails on the base only for a busy port proves nothing", async () => {
  const folder = tempFolder();
  const busy = `if (!price.half && (await import("node:fs")).readFileSync("${folder}/rounds", "utf8").split("\\n").length === 5) throw new Error("listen EADDRINUSE");`;
  const work = change(`test("serves", async () => { ${busy} assert.ok(price.total); });`);
  const { findings } = await runWith(work, `${meeting(folder)}; node --test`, { unattended: true });
  expect(findings).toMatchObject([{ finding: "proves-nothing" }]);
});

test("a red candidate ends the rounds beside it", async () => {
  const folder = tempFolder();
  const isCandidate = "grep -q half price.mjs && grep -q halves test/*";
  const others = `[ $(wc -l < ${folder}/rounds) -eq 1 ] || { touch ${folder}/hangs-$$; sleep 600; }`;
  const { status } = await runWith(
    change(),
    `${meeting(folder)}; ${isCandidate} && exit 1; ${others}`,
  );
  expect(status).toBe("failed");
  const hanging = readdirSync(folder).flatMap((name) => /^hangs-(\d+)/.exec(name)?.[1] ?? []);
  await until("they have ended", () => hanging.every((pid) => !isRunning(Number(pid))));
});
