import { Writable } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { LiveRun } from "../../src/cli/live-run.ts";
import { renderProgress } from "../../src/cli/render/tree.ts";
import { LiveRegion } from "../../src/cli/terminal/live-region.ts";
import { Output } from "../../src/cli/terminal/output.ts";
import { underWayOf } from "../../src/views/run-view.ts";
import { UnderWayReporter } from "../../src/workspace/under-way.ts";
import { event, run, task, terminal } from "./views.ts";

const CHECK = { kind: "check", command: "npm test" };
const running = (more) => ({ ...CHECK, tree: "base", startedAt: 0, lines: ["a", "b"], ...more });

function useFakeTimers() {
  vi.useFakeTimers({ now: 0 });
  onTestFinished(() => vi.useRealTimers());
}

function makeReporter() {
  useFakeTimers();
  const sleep = (ms, signal) =>
    new Promise((resolve) => {
      setTimeout(resolve, ms);
      signal.addEventListener("abort", resolve);
    });
  const saved = [];
  const clock = { steadyNow: () => Date.now(), sleep };
  return { saved, reporter: new UnderWayReporter(clock, async (each) => void saved.push(each)) };
}

test("ten thousand lines cost one write a second, and a quick command none", async () => {
  const { reporter, saved } = makeReporter();
  await reporter.during(CHECK, async () => reporter.addOutput(Buffer.from("quick\n")));
  expect(saved).toEqual([]);
  await reporter.during(CHECK, async () => {
    for (let line = 1; line <= 10_000; line++) {
      reporter.addOutput(Buffer.from(`${line}\n`));
      if (line % 5000 === 0) await vi.advanceTimersByTimeAsync(1000);
    }
  });
  expect(saved.map((each) => each?.lines.at(-1))).toEqual(["5000", "10000", undefined]);
});

test("colours and cursor moves are dropped, and a progress bar shows its last state", async () => {
  const { reporter, saved } = makeReporter();
  await reporter.during(CHECK, async () => {
    reporter.addOutput(
      Buffer.from("\x1b[32mok\x1b[0m\r\n\n1%\r50%\r\n\x1b]0;t\x07a\x1b[2Kb\0\n\x1b[3"),
    );
    reporter.addOutput(Buffer.from("1m\x1b[2Ared"));
    await vi.advanceTimersByTimeAsync(1000);
  });
  expect(saved[0]).toEqual({ ...CHECK, ms: 1000, lines: ["ok", "50%", "b", "red"] });
});

test("a silent command stays in view, and one that a crash cut off does not", async () => {
  const { reporter, saved } = makeReporter();
  await reporter.during(CHECK, () => vi.advanceTimersByTimeAsync(12_000));
  expect(saved.map((each) => each?.ms)).toEqual([1000, 6000, 11_000, undefined]);
  const stored = { underWay: [{ ...running(), savedAt: 0 }] };
  expect([underWayOf(stored, 6000), underWayOf(stored, 60_000)]).toEqual([[running()], []]);
});

test("many checks share the rows that the tree leaves, by their headlines first", () => {
  const tasks = ["root", "a", "b"].map((id) => task(id, { underWay: [running()] }));
  const view = run({ tasks, unread: [{ task: "a", text: "Be \x1b[2Jbrief" }] });
  const pending = (rows) => renderProgress(view, terminal(), { rows, now: 5000 }).slice(3, -1);
  expect(pending(8)).toEqual([
    "◇ waiting for a to read: Be \\u001b[2Jbrief",
    ...["root", "a", "b"].map((id) => `▸ ${id}: check on the base, 5s: npm test`),
  ]);
  expect(pending(11).filter((line) => line === "  b")).toHaveLength(3);
});

test("off a terminal, a silence is broken by what is going on, ever less often", async () => {
  useFakeTimers();
  const written = [];
  const write = (chunk, _, done) => done(void written.push(String(chunk)));
  const output = new Output(new Writable({ write }), {});
  const tasks = [task("root", { activity: "thinking", underWay: [running()] })];
  const live = new LiveRun(run({ tasks }), output);
  const region = new LiveRegion(output, live);
  await vi.advanceTimersByTimeAsync(20_000);
  live.note(event({ kind: "tool-ended", at: 20_000 }));
  region.printAbove("00:00:20  an event");
  await vi.advanceTimersByTimeAsync(120_000);
  region.close();
  expect(
    written
      .join("")
      .replace(/^.{10}/gm, "")
      .trimEnd()
      .split("\n"),
  ).toEqual([
    "an event",
    "root  still going: thinking, 30s",
    "root  still going: check on the base, 50s: npm test · b",
    "root  still going: thinking, 1m30s",
    "root  still going: check on the base, 1m50s: npm test · b",
  ]);
});
