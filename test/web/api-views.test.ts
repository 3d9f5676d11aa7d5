import { execFileSync } from "node:child_process";
import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startConversation } from "../../src/agent/conversation.ts";
import { detail, notices, transcript } from "../../src/operations/details.ts";
import { board, status } from "../../src/operations/inspect.ts";
import { land, prospect } from "../../src/operations/land.ts";
import { openContext } from "../../src/operations/open.ts";
import { post } from "../../src/rules/inbox.ts";
import { amend } from "../../src/rules/messages.ts";
import { conversationId, newOutside } from "../../src/store/records/agent.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, say, write } from "../support/model-server.ts";
import { timelineOf } from "../support/timeline.ts";
import { delegate, task } from "../teams/team.ts";

async function makeTranscript(steps) {
  const { run, top, env } = await makeLibrary({ root: steps });
  const { run: id } = await run();
  const { context, close } = await openContext({ cwd: top, env });
  onTestFinished(close);
  const page = (query) => transcript.run(context, { task: `${id}/root`, ...query });
  const change = (body) =>
    context.engine.store.write(id, async (tx) => body(tx, await tx.task("root")));
  /** Reads all of it in both directions, which must agree. */
  const whole = async (query) => {
    const [forward, backward] = [[], []];
    for (let hasMore = true, entries = []; hasMore; forward.push(...entries))
      ({ hasMore, entries } = await page({ ...query, after: forward.at(-1)?.position ?? 0 }));
    for (let hasMore = true, entries = []; hasMore; backward.unshift(...entries))
      ({ hasMore, entries } = await page({ ...query, before: backward[0]?.position }));
    expect(backward).toEqual(forward);
    return forward.flatMap(({ parts }) => parts);
  };
  return { page, change, whole, context, id, top, env };
}

test("pages run on across a compaction, and hold none of a provider's own fields", async () => {
  const { change, whole, page } = await makeTranscript([bash("echo hi"), say("Done.")]);
  await change(async (tx, task) => {
    const { run, worker } = task;
    await startConversation(tx, task, worker, { system: "", tools: [], brief: "Notes" });
    const parts = [{ type: "reasoning", text: "Hm.", extra: { vendor: { signature: "s" } } }];
    const conversation = await tx.conversation(run, conversationId(worker));
    await tx.append(conversation, { role: "assistant", model: "m", parts });
  });
  for (const limit of [1, 4, 6]) {
    const parts = await whole({ limit });
    expect(parts.slice(1)).toEqual([
      { kind: "call", call: parts[2].call, name: "bash", text: "echo hi", input: parts[1].input },
      { kind: "result", call: parts[1].call, text: expect.stringContaining("hi"), isError: false },
      { kind: "said", text: "Done." },
      { kind: "compacted" },
      { kind: "told", text: "Notes" },
      { kind: "thought", text: "Hm." },
    ]);
  }
  expect(await page({ after: 99 })).toMatchObject({ entries: [], hasMore: false });
  await expect(page({ agent: "nobody" })).rejects.toThrow("root.worker");
});

test("the transcripts of outside agents come from their own events", async () => {
  const { change, whole } = await makeTranscript([write("a.txt", "a"), say("Done.")]);
  await change((_, { worker, reviewers }) => {
    for (const agent of [worker, ...reviewers]) agent.outside = newOutside("codex");
  });
  for (const limit of [1, 100]) {
    const gist = async (agent) => (await whole({ agent, limit })).map((it) => it.name ?? it.kind);
    expect(await gist("root.worker")).toEqual(["write", "result", "said"]);
    expect(await gist("root.reviewer-1")).toEqual(["verdict", "result"]);
  }
});

test("notices are found all through a long log, and reading on gives only new ones", async () => {
  const { change, context, id } = await makeTranscript([say("Done.")]);
  const read = (after) => notices.run(context, { run: id, after });
  const { seq } = await read();
  const texts = Array.from({ length: 600 }, (_, index) => `Notice ${index}`);
  await change((tx) => {
    for (const text of texts) tx.log(null, { kind: "notice", text });
  });
  const later = await read(seq);
  expect(later.notices.map(({ text }) => text)).toEqual(texts);
  expect(await read(later.seq)).toEqual({ notices: [], seq: seq + 600 });
});

test("a landed run stays so when the person adds to its branch, which can land too", async () => {
  const { context, id: run, top, env } = await makeTranscript([write("a.txt", "a"), say("Done.")]);
  const git = (...args) => execFileSync("git", args, { cwd: top, env, stdio: "pipe" });
  await land.run(context, { run });
  git("switch", `muster/${run}`);
  writeFileSync(join(top, "a.txt"), "mine");
  git("commit", "-am", "Mine");
  git("switch", "main");
  expect(await prospect.run(context, { run })).toMatchObject({ state: "ready", onto: "main" });
  const stored = await context.engine.store.read((reader) => reader.findRun(run));
  expect([stored.landedOn, (await status.run(context, { run })).landedOn]).toEqual([
    "main",
    "main",
  ]);
});

test("a run is listed though git cannot read its checkout", async () => {
  const { context, id, top } = await makeTranscript([write("a.txt", "a"), say("Done.")]);
  renameSync(join(top, ".git"), join(top, "elsewhere"));
  writeFileSync(join(top, ".git"), "gitdir: gone\n");
  const { runs } = await board.run(context, { all: true });
  expect(runs).toMatchObject([{ run: id, landedOn: null }]);
});

test("a message is read once its own task has read it, whoever else has the same words", async () => {
  const { context, id, change } = await makeTranscript([delegate(task("a")), say("Done.")]);
  await change(async (tx, root) => {
    const child = await tx.task("a");
    for (const each of [child, root]) await amend(tx, each, "Go on");
    await post(tx, child, { kind: "person", text: "Go on" });
  });
  expect((await detail.run(context, { task: `${id}/root` })).said).toMatchObject([
    { task: "a", isUnread: true },
    { task: "root", isUnread: false },
  ]);
});

test("a timeline shows waits, and leaves out the time that a run was interrupted", () => {
  const role = "worker";
  const events = [
    [0, { kind: "attempt-started", role }],
    [1, { kind: "waiting", on: "an answer" }],
    [5, { kind: "tool-ended", role }],
    [6, { kind: "reply", role }],
    [20, { kind: "run-resumed", task: null }],
    [21, { kind: "task-ended" }],
    [22, { kind: "tool-ended", role }],
  ].map(([at, event], index) => ({ task: "a", seq: index + 1, at, ...event }));
  const spans = [
    { kind: "work", from: 0, to: 1 },
    { kind: "wait", on: "an answer", from: 1, to: 5 },
    { kind: "work", from: 5, to: 6 },
    { kind: "work", from: 20, to: 21 },
  ];
  expect(timelineOf(events, false)).toEqual({ lanes: [{ task: "a", spans }] });

  const ends = (count, isInterrupted) =>
    timelineOf(events.slice(0, count), isInterrupted).lanes[0].spans.map(({ to }) => to);
  expect(ends(4, false)).toEqual([1, 5, null]);
  expect(ends(4, true)).toEqual([1, 5, 6]);
  expect(ends(2, true)).toEqual([1, null]);
});
