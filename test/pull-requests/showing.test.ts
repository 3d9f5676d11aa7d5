import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { renderBoard } from "../../src/cli/render/board.ts";
import { trailLine } from "../../src/cli/render/event.ts";
import { renderOpening } from "../../src/cli/render/opening.ts";
import { renderOutcome } from "../../src/cli/render/outcome.ts";
import { systemClock } from "../../src/clock.ts";
import { doctor } from "../../src/operations/doctor.ts";
import { notify } from "../../src/operations/notify.ts";
import { awaitNextPoll, beginFollowing } from "../../src/rules/pull-request.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { Store } from "../../src/store/store.ts";
import { event, page, RECEIPT, run, task } from "../cli/views.ts";
import { makeLibrary } from "../support/library.ts";
import { say, write } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";

const url = "https://forge.test/a/b/pulls/13";
const OPEN = { url, number: 13, state: "open", ci: "green", review: "approved", rounds: 1 };
const following = { pr: url, pullRequest: OPEN, waitingFor: "a person to merge it" };
const done = {
  ...following,
  status: "done",
  branch: "muster/k3f9",
  waitingFor: null,
  endedAt: 1,
  tasks: [task("root", { status: "done", receipt: RECEIPT })],
};
const merged = { ...done, pullRequest: { ...OPEN, state: "merged" } };

const outcome = (more) => renderOutcome(run(more), page()).join("\n");

test("a run that follows says where its pull request stands, and what it waits for", () => {
  const standing = "#13 CI green, approved, 1 round, waiting for a person to merge it";
  const board = { runs: [run(following), run(merged)], decisions: [], workers: [] };
  expect(renderBoard(board, page(), { all: false, now: 0 })).toEqual([
    expect.stringContaining("following  #13"),
    `    ${standing}`,
    expect.stringMatching(/merged +#13/),
  ]);
  expect(outcome(following)).toMatch(new RegExp(`is following its pull request.*${standing}`, "s"));
});

test("a pull request that nobody follows is not said to be waited for", () => {
  expect(outcome({ ...following, status: "interrupted" })).toMatch(
    /nobody follows.*approved when last seen, 1 round\n.*muster resume/s,
  );
});

test("work in a pull request is not offered for landing, and once merged needs nothing", () => {
  expect(outcome(done)).toContain("muster resume k3f9 --merge");
  expect(outcome(done)).not.toContain("muster land");
  expect(outcome(merged)).not.toContain("Next");
});

test("a run says at its start that it will merge, and a round lists its feedback", () => {
  const opening = renderOpening(run({ goal: { until: "merged", merges: true } }), page());
  expect(opening.join("\n")).toContain("merged by Muster once it is green");
  const round = event({ kind: "notice", task: null, text: "Round 1:\n- ann: Why?\n- CI" });
  expect(trailLine(round, page())).toMatch(/Round 1:\n +- ann: Why\?\n +- CI$/);
});

test("a green pull request is in the view and the status line, and is told of once", async () => {
  const world = await makeLibrary({ root: [write("a.txt", "one"), say("Done.")] });
  const { muster, env, top, root } = world;
  const told = join(root, "told");
  const { run: id } = await world.run({ review: false, notify: `cat >> ${told}` });
  const store = await Store.open(await openSqlite(env.MUSTER_HOME, systemClock));
  onTestFinished(() => store.close());
  await store.write(id, async (tx) => {
    const task = await tx.task("root");
    tx.run.pullRequest = { ...OPEN, heard: ["status:1"] };
    await beginFollowing(tx, task);
    await awaitNextPoll(tx, task, { reason: "more CI", isGreen: true, isSettling: true });
    for (const isGreen of [true, false, true])
      await awaitNextPoll(tx, task, { reason: following.waitingFor, isGreen });
  });

  const { pullRequest, waitingFor } = await muster.status();
  expect([pullRequest, waitingFor]).toEqual([OPEN, following.waitingFor]);
  const line = await makeMuster().muster(["statusline"], { cwd: top, env });
  expect(line.stdout).toBe("muster: managed · #13 CI green\n");
  await notify(id, env);
  expect(readFileSync(told, "utf8").trim().split("\n").map(JSON.parse)).toMatchObject([
    { event: "run-ended" },
    { event: "pull-request-green", text: "It waits for a person to merge it." },
  ]);
});

test("doctor names the forge, and a missing token fails only those who want pull requests", async () => {
  const { top, env, git } = makeMuster();
  const forgeWith = async (given) =>
    (await doctor({ cwd: top, env, given })).findings.find(({ name }) => name === "forge");
  expect(await forgeWith({})).toMatchObject({ status: "ok" });
  git("remote", "add", "origin", "http://127.0.0.1:9/team/project.git");
  const text = expect.stringMatching(/^Gitea at 127\.0\.0\.1\n.*GITEA_TOKEN/);
  expect(await forgeWith({ forge: "gitea" })).toMatchObject({ status: "warn", text });
  expect(await forgeWith({ forge: "gitea", pr: true })).toMatchObject({ status: "fail", text });
});
