import fc from "fast-check";
import { expect, test } from "vitest";
import { renderOutcome } from "../../src/cli/render/outcome.ts";
import { anotherTry, describeWait } from "../../src/rules/waits.ts";
import { describeTime } from "../../src/views/time-parts.ts";
import { TimeTally } from "../../src/views/time-tally.ts";
import { page, run } from "../cli/views.ts";

/** Each entry is the second at which it was logged, its kind, and its other fields. */
function tallyOf(log) {
  const tally = new TimeTally();
  [[0, "run-started", { task: null }], ...log].forEach(([second, kind, fields], index) => {
    tally.add({ run: "r", seq: index + 1, at: second * 1000, task: "root", kind, ...fields });
  });
  return tally;
}

const seconds = (time) =>
  Object.fromEntries(Object.entries(time).flatMap(([part, ms]) => (ms ? [[part, ms / 1000]] : [])));
const spent = (log, elapsedMs = Infinity) => seconds(tallyOf(log).spent(elapsedMs));
const RESUMED = ["run-resumed", { task: null }];

test("a moment of several things goes to the model, then commands, then setup, then checks", () => {
  expect(
    spent([
      [4, "reply", { ms: 3000 }],
      [4, "tool-started", { call: "a" }],
      [5, "reply", { task: "other", ms: 1000 }],
      [7, "tool-ended", { call: "a", ms: 3000 }],
      [9, "setup", { ms: 8000 }],
      [12, "check", { ms: 10_000 }],
      [13, "task-ended"],
    ]),
  ).toEqual({ model: 4, commands: 2, setup: 2, checks: 3, muster: 2 });
});

test("a log of the first release, which times only checks, is timed by its gaps", () => {
  expect(
    spent([
      [1, "attempt-started"],
      [4, "reply"],
      [5, "tool-started", { call: "a" }],
      [7, "tool-ended", { call: "a" }],
      [12, "reply"],
      [13, "checking"],
      [20, "check", { ms: 6000 }],
    ]),
  ).toEqual({ model: 8, commands: 2, checks: 6, muster: 4 });
});

test("an open decision is a wait on people only while nothing else is done", () => {
  expect(
    spent([
      [0, "tool-started", { call: "a" }],
      [0, "decision-opened", { id: "d1" }],
      [0, "waiting", { on: "an answer" }],
      [10, "reply", { task: "other", ms: 10_000 }],
      [60, "decision-closed", { id: "d1" }],
      [61, "tool-ended", { call: "a" }],
    ]),
  ).toEqual({ model: 10, people: 50, muster: 1 });
});

test("a limit is a wait on people until the resume, though a reply was still on its way", () => {
  expect(
    spent([
      [0, "limit-reached", { task: null }],
      [0, "waiting", { on: "a higher --budget than $1" }],
      [2, "reply", { task: "other", ms: 2000 }],
      [100, ...RESUMED],
      [103, "reply", { ms: 2000 }],
    ]),
  ).toEqual({ model: 4, people: 98, muster: 1 });
});

test("a failed call is the model's time, and the wait after it is the provider's", () => {
  expect(
    spent([
      [0, "attempt-started"],
      [2, "retry", { waitMs: 30_000 }],
      [2, "waiting", { on: "the end of the openai rate limit" }],
      [33, "retry", { waitMs: 5000 }],
      [33, "waiting", { on: "another try at openai/gpt" }],
      [41, "reply", { ms: 3000 }],
    ]),
  ).toEqual({ model: 6, provider: 35 });
});

test("following a pull request is a part of its own", () => {
  const log = [
    [1, "waiting", { on: "CI to finish" }],
    [91, "task-ended"],
  ];
  expect(spent(log)).toEqual({ forge: 90, muster: 1 });
});

test("the time from a crash to a resume belongs to no command that was cut off", () => {
  expect(
    spent([
      [1, "tool-started", { call: "a" }],
      [500, ...RESUMED],
      [501, "tool-ended", { call: "a" }],
    ]),
  ).toEqual({ idle: 499, muster: 2 });
});

test("a pause that no event marks is found by the run's own clock", () => {
  const log = [
    [5, "reply", { ms: 4000 }],
    [3605, "message"],
  ];
  expect(spent(log, 6000)).toEqual({ model: 4, muster: 2, idle: 3599 });
});

test("what follows the end counts only if the run is taken up again", () => {
  const landed = [
    [1, "task-ended"],
    [50, "check", { task: null, ms: 9000 }],
  ];
  expect(spent(landed)).toEqual({ muster: 1 });
  expect(spent([...landed, [100, "message"]])).toEqual({ muster: 1, idle: 99 });
});

test("an outside agent's time before a call is the model's", () => {
  expect(
    spent([
      [8, "tool-started", { call: "a", modelMs: 7000 }],
      [10, "tool-ended", { call: "a" }],
    ]),
  ).toEqual({ model: 7, commands: 2, muster: 1 });
});

test("what is under way counts up to now, and is not kept", () => {
  const tally = tallyOf([[1, "attempt-started"]]);
  const live = { now: 9000, doing: "model" };
  expect(seconds(tally.spent(9000, live))).toEqual({ model: 8, muster: 1 });
  expect(seconds(tally.spent(9000))).toEqual({ muster: 1 });
});

test("a clock that was set back takes no time away", () => {
  const log = [
    [10, "reply", { ms: 10_000 }],
    [3, "tool-started", { call: "a" }],
    [5, "tool-ended", { call: "a" }],
  ];
  expect(spent(log)).toEqual({ model: 10, commands: 2 });
});

test("however things overlap, each second goes to the first part that covers it", () => {
  const parts = { reply: "model", "tool-ended": "commands", setup: "setup", check: "checks" };
  const kinds = Object.keys(parts);
  const entry = fc.tuple(fc.nat(40), fc.constantFrom(...kinds), fc.nat(50));
  const holds = fc.property(fc.array(entry), (entries) => {
    entries.sort(([a], [b]) => a - b);
    const expected = {};
    for (let second = 0; second < (entries.at(-1)?.[0] ?? 0); second += 1) {
      const covering = entries.filter(([end, , length]) => end - length <= second && second < end);
      const part = parts[kinds.find((kind) => covering.some((each) => each[1] === kind))];
      expected[part ?? "muster"] = (expected[part ?? "muster"] ?? 0) + 1;
    }
    const log = entries.map(([end, kind, length]) => [end, kind, { ms: length * 1000 }]);
    expect(spent(log)).toEqual(expected);
  });
  fc.assert(holds, { seed: 1 });
});

test("only the parts that took any time are put into words", () => {
  const time = tallyOf([
    [72, "reply", { ms: 71_600 }],
    [75, "check", { ms: 3000 }],
  ]).spent(Infinity);
  expect(describeTime(time)).toBe("model 1m11s, checks 3.0s, Muster 0.4s");
});

test("a run's result has a line for its time", () => {
  const lines = renderOutcome(run({ time: { model: 41_000, muster: 800 } }), page());
  expect(lines).toContain("  Time      model 41s, Muster 0.8s");
});

test.each([
  { on: "children" },
  { on: "message" },
  { on: "answer" },
  { on: "queue" },
  { on: "decision", id: "d1" },
  anotherTry("the remote is away"),
])("the words for %o are not taken for a wait on a pull request", (wait) => {
  const log = [
    [0, "waiting", { on: describeWait(wait) }],
    [5, "task-ended"],
  ];
  expect(spent(log)).toEqual({ muster: 5 });
});
