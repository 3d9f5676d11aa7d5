import { expect, test } from "vitest";
import { renderBoard } from "../../src/cli/render/board.ts";
import { isNotable, renderEvent, trailLine } from "../../src/cli/render/event.ts";
import { renderOpening, renderReopening } from "../../src/cli/render/opening.ts";
import { renderOutcome } from "../../src/cli/render/outcome.ts";
import { renderPatch } from "../../src/cli/render/patch.ts";
import { renderRun } from "../../src/cli/render/run.ts";
import { cost, duration, tokens } from "../../src/views/quantities.ts";
import { decision, event, page, RECEIPT, run, task, terminal, USAGE } from "./views.ts";

const outcome = (more) => renderOutcome(run(more), page()).join("\n");
const size = { files: 2, added: 10, removed: 1 };
const done = (receipt) => ({
  status: "done",
  branch: "muster/k3f9",
  report: "Sum adds now.",
  size,
  tasks: [task("root", { status: "done", receipt })],
});

test("a done run shows its report, size, evidence, cost and next commands", () => {
  expect(outcome(done(RECEIPT))).toBe(`✓ Run k3f9 is done

  Sum adds now.

  Branch    muster/k3f9  2 files, +10 -1
  Checks    ✓ npm test  exit 0 in 1.2s
  Review    ✓ holds: It adds.
  Spent     3 steps, 12.3k tokens, $0.25, 1m05s
  Next      muster diff k3f9             read the changes
            muster land k3f9             merge them into your branch
            muster send k3f9/root "..."  ask for more changes`);
});

test("work with no check, review or sandbox says so", () => {
  const text = outcome(done({ ...RECEIPT, checks: [], verdict: null, sandboxed: false }));
  expect(text).toMatch(/Checks +unchecked.*\n +Review +not reviewed\n +Sandbox +.*outside/);
});

test("a failed run names its kept work as unchecked, and shows no older receipt", () => {
  const kept = "refs/muster/k3f9/kept/root";
  const text = outcome({ ...done(RECEIPT), status: "failed", branch: null, kept });
  expect(text).toContain(`${kept}  2 files, +10 -1  unchecked`);
  expect(text).toContain("muster resume k3f9");
  expect(text).not.toContain("✓");
});

test("a waiting run shows each decision with the command that answers it", () => {
  const text = outcome({ status: "waiting", decisions: [decision()] });
  expect(text).toMatch(/Which zone\?\n +- UTC \(recommended\)\n +- local\n +muster answer d7/);
});

test("the command that answers a permission consents to nothing if it is pasted as it is", () => {
  const decisions = [decision({ kind: "permission", options: ["allow", "deny"] })];
  expect(outcome({ status: "waiting", decisions })).toContain('muster answer d7 "..."\n');
});

test("on a terminal, prose is broken between words, and a command to allow is left whole", () => {
  const text = "seventeen-letters ".repeat(12).trim();
  const view = run({
    ...done({ ...RECEIPT, reason: text }),
    report: text,
    decisions: [decision({ text, options: [text] }), decision({ kind: "permission", text })],
  });
  const rows = [
    ...renderOutcome(view, terminal()),
    ...trailLine(event({ kind: "notice", text }), terminal()).split("\n"),
    ...renderEvent(event({ kind: "reply", text: `${text}\n${text}` }), terminal()),
  ];
  expect(rows.filter((row) => row.length > 80)).toEqual([`  ${text}`]);
  expect(rows.join("\n").match(/seventeen-letters/g)).toHaveLength(8 * 12);
});

test("the opening says when checks were inferred, and when there are none", () => {
  const opening = (checks) =>
    renderOpening(run({ origins: { setup: null, checks, leftOut: [] } }), page()).join("\n");
  const check = { command: "npm test", kind: "inferred", file: "package.json" };
  expect(opening([check])).toContain("npm test  (inferred from package.json)");
  expect(opening([{ ...check, kind: "given" }])).not.toContain("inferred");
  expect(opening([])).toContain("unchecked");
});

test("a run that is discarded while it is followed names no command that would be refused", () => {
  expect(outcome({ status: "stopped", isDiscarded: true })).not.toContain("muster ");
});

test("what of CI is left out is listed at a run's start, and not when it goes on", () => {
  const leftOut = [{ command: "make deploy", file: "ci.yml", job: "ship", reason: "deploys" }];
  const view = run({ origins: { ...run().origins, leftOut } });
  expect(renderOpening(view, page()).join("\n")).toContain("Left out");
  expect(renderReopening(view, page()).join("\n")).toMatch(/Checks +npm test\n$/);
});

test("no outside text brings a control character to the page", () => {
  const text = "a\x1b]0;title\x07\x1b[2J\x9b1m\rb\x08\u202e\0";
  const checks = [{ ...RECEIPT.checks[0], command: text, output: text }];
  const receipt = { ...RECEIPT, checks, reason: text, waived: [text], acceptedChanges: [text] };
  const view = run({
    ...done(receipt),
    ...{ title: text, report: text, model: text, checks: [text], checkout: text, landedOn: text },
    origins: {
      setup: { command: text, kind: "given" },
      checks: [{ command: text, kind: "inferred", file: text, job: text }],
      leftOut: [{ command: text, file: text, reason: text }],
    },
    tasks: [task("root", { receipt, activity: text }), task("a", { title: text })],
    decisions: [decision({ text, options: [text], recommended: `${text}!` })],
  });
  const events = ["notice", "reply", "tool-started", "tool-ended", "check", "message"].map((kind) =>
    event({ ...checks[0], kind, text, name: text, from: text, exit: 1, tree: "base" }),
  );
  const lines = [
    ...renderRun(view, page(), 0),
    ...renderBoard(
      { runs: [view], decisions: view.decisions, workers: [{ name: text, slots: 1, tasks: [] }] },
      page(),
      { all: true, now: 0 },
    ),
    ...renderPatch(`+${text}\n`, page()),
    ...events.flatMap((each) => [trailLine(each, page()), ...renderEvent(each, page())]),
  ];
  expect(lines.filter((line) => /[\p{Cc}\u202e]/u.test(line))).toEqual([]);
});

test("the trail cuts a long reply, keeps a notice whole, and the log keeps both", () => {
  const text = "word ".repeat(100).trim();
  expect(trailLine(event({ kind: "reply", text }), page())).toMatch(/^.{79}…$/);
  expect(trailLine(event({ kind: "notice", text }), page())).toContain(text);
  expect(renderEvent(event({ kind: "reply", text }), page())[0]).toContain(text);
});

test("a team's trail has its workers' checks, and not each of their calls", () => {
  const team = { tasks: [task("root"), task("api")] };
  expect(isNotable(event({ kind: "tool-started", name: "bash" }), team)).toBe(true);
  expect(isNotable(event({ kind: "tool-started", name: "bash", task: "api" }), team)).toBe(false);
  expect(isNotable(event({ kind: "check", tree: "candidate", task: "api" }), team)).toBe(true);
  expect(isNotable(event({ kind: "check", tree: "base", task: "api" }), team)).toBe(false);
});

test("an event of an unknown kind is shown by its name", () => {
  expect(renderEvent(event({ kind: "from-the-future" }), page())[0]).toContain("from-the-future");
});

test("figures round into the next unit, and a small cost is not shown as nothing", () => {
  const of = (input) => tokens({ ...USAGE, input, output: 0 });
  expect([0, 999, 1000, 999_499, 999_500].map(of)).toEqual(["0", "999", "1k", "999k", "1M"]);
  expect([59_999, 60_000, 3_660_000].map(duration)).toEqual(["59s", "1m00s", "1h01m"]);
  expect([null, 0, 0.001].map((usd) => cost({ ...USAGE, usd }))).toEqual(["", "$0.00", "<$0.01"]);
});
