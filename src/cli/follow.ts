import { setTimeout as sleep } from "node:timers/promises";
import type { RunEvent } from "../store/records/event.ts";
import type { Muster } from "../views/api.ts";
import type { RunView } from "../views/views.ts";
import { Announcer } from "./announcer.ts";
import { EXIT, EXIT_OF_RUN } from "./exit.ts";
import { followCall } from "./follow-call.ts";
import { type Invocation, screenOf, show } from "./invocation.ts";
import { LiveRun } from "./live-run.ts";
import { INTERRUPTED, withMuster } from "./open.ts";
import { Prompt } from "./prompt.ts";
import { renderMarkdown } from "./render/markdown.ts";
import { renderReopening } from "./render/opening.ts";
import { renderOutcome } from "./render/outcome.ts";
import { renderUnsent } from "./render/unsent.ts";
import { hasKeyboard } from "./terminal/keyboard.ts";
import { LiveRegion } from "./terminal/live-region.ts";
import type { Output } from "./terminal/output.ts";
import { Trail } from "./trail.ts";

/** Whoever answers a waiting run has a supervisor for it within this time. */
const HANDOVER_MS = 1500;

interface Watching {
  screen: Output;
  since: number;
  signal: AbortSignal;
  /** What a person can type here. */
  typing: "nothing" | "answers" | "messages";
  announcer: Announcer;
}

async function watch(
  muster: Muster,
  first: RunView,
  { screen, since, signal, typing, announcer }: Watching,
): Promise<RunView> {
  const live = new LiveRun(first, screen);
  const trail = new Trail(screen);
  let prompt: Prompt | undefined;
  const region = new LiveRegion(screen, {
    lines: (rows) => live.lines(rows),
    input: () => prompt?.line(),
    reminder: () => live.reminder(),
  });
  if (typing !== "nothing")
    prompt = new Prompt({ muster, region, screen, takesMessages: typing === "messages" }, first);
  let hasTrail = false;
  let after = 0;
  const onEvent = (event: RunEvent): void => {
    after = event.seq;
    live.note(event);
    if (prompt && event.kind === "decision-opened") return;
    // The clock may have been set back, so only what came before the first view goes by its time.
    const isNew = event.seq > first.lastEvent || (event.at >= since && event.at <= Date.now());
    const lines = isNew ? trail.linesOf(event, live.view) : [];
    for (const line of lines) region.printAbove(line);
    hasTrail ||= lines.length > 0;
  };
  const onChange = (run: RunView): void => {
    live.update(run);
    announcer.update(run);
    prompt?.update(run);
  };
  const onFetch = (): void => prompt?.update({ ...live.view, decisions: [], isDelivering: true });
  const close = (): void => {
    prompt?.close();
    if (hasTrail) region.printAbove("");
    region.close();
  };
  signal.addEventListener("abort", close);
  try {
    const which = { run: first.run };
    const throughDecisions = prompt !== undefined;
    const following = { signal, onEvent, onChange, onFetch, throughDecisions };
    for (;;) {
      const left = await muster.wait(which, { ...following, after });
      if (prompt === undefined || signal.aborted) return left;
      onChange(left);
      // A message that is sent as the run ends puts it to work again.
      if ((await prompt.settle()) || left.status === "running") continue;
      if (left.status !== "interrupted") return left;
      await sleep(HANDOVER_MS);
      if ((await muster.status(which)).status === "interrupted") return left;
    }
  } finally {
    close();
    if (prompt) screen.lines(renderUnsent(first.run, await prompt.unsent(), screen));
  }
}

function typingOn(screen: Output, takesMessages: boolean): Watching["typing"] {
  if (!screen.canRedraw || !hasKeyboard()) return "nothing";
  return takesMessages ? "messages" : "answers";
}

/**
 * Shows the run that `begin` gives until it ends or cannot move, and then its outcome.
 * On a terminal it asks the run's decisions and takes messages, if `asks`. Gives the exit code of
 * the run's state.
 */
export async function follow(
  invocation: Invocation,
  begin: (muster: Muster) => Promise<RunView>,
  { opening = renderReopening, render = renderOutcome, asks = true, takesMessages = true } = {},
): Promise<number> {
  let screen = screenOf(invocation);
  const since = Date.now();
  const announcer = new Announcer(screen, invocation.env);
  let id: string | undefined;
  let shown: RunView | undefined;
  await withMuster(invocation, async (muster, signal) => {
    const run = await followCall(invocation.stderr, { doing: "getting ready" }, () =>
      begin(muster),
    );
    id = run.run;
    signal.throwIfAborted();
    if (pipesAnswer(invocation, run)) screen = invocation.stderr;
    // A program that reads the output, such as a pager, may want the keys for itself.
    const typing = asks
      ? typingOn(screen, takesMessages && invocation.stdout.isTerminal)
      : "nothing";
    screen.lines(opening(run, screen));
    announcer.update(run);
    const left = await watch(muster, run, { screen, since, signal, typing, announcer });
    if (signal.aborted) return;
    announcer.update(left);
    // Before Muster is closed, which waits until the run's copies have been removed.
    showOutcome(invocation, left, render);
    shown = left;
  }).finally(() => announcer.close());
  if (shown !== undefined) return EXIT_OF_RUN[shown.status];
  if (id === undefined) {
    screen.lines(["Interrupted. If the run had started, `muster status` lists it."]);
    return EXIT.interrupted;
  }
  // Closing interrupts the run only if this process served it, so its state is read afresh.
  const left = await withMuster(invocation, (muster) => muster.status({ run: id }));
  if (left !== INTERRUPTED) showOutcome(invocation, left, render);
  return EXIT.interrupted;
}

/** A file or a pipe then gets the answer, and nothing else. */
function pipesAnswer({ json, stdout }: Invocation, run: RunView): boolean {
  return run.readOnly && !json && !stdout.isTerminal;
}

function showOutcome(invocation: Invocation, run: RunView, render: typeof renderOutcome): void {
  const { stdout, stderr } = invocation;
  if (!pipesAnswer(invocation, run)) show(invocation, run, render);
  else if (run.status !== "done") stderr.lines(render(run, stderr));
  else {
    stdout.lines(renderMarkdown(run.report ?? "", stdout));
    stderr.lines(render({ ...run, report: null }, stderr));
  }
}
