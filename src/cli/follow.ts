import type { RunEvent } from "../records/event.ts";
import type { Muster } from "../views/api.ts";
import type { RunView } from "../views/views.ts";
import { EXIT, EXIT_OF_RUN } from "./exit.ts";
import { type Invocation, screenOf, show } from "./invocation.ts";
import { INTERRUPTED, withMuster } from "./open.ts";
import { isNotable, trailLine } from "./render/event.ts";
import { renderOpening } from "./render/opening.ts";
import { renderOutcome } from "./render/outcome.ts";
import { renderProgress } from "./render/tree.ts";
import { LiveRegion } from "./terminal/live-region.ts";
import type { Output } from "./terminal/output.ts";

async function watch(
  muster: Muster,
  first: RunView,
  { screen, since, signal }: { screen: Output; since: number; signal: AbortSignal },
): Promise<RunView> {
  let run = first;
  let seenAt = Date.now();
  const region = new LiveRegion(screen, (rows) => {
    const now = Date.now();
    const elapsedMs = run.elapsedMs + (run.status === "running" ? now - seenAt : 0);
    return renderProgress({ ...run, elapsedMs }, screen, { rows, now });
  });
  let hasTrail = false;
  const onEvent = (event: RunEvent): void => {
    if (event.at < since || !isNotable(event, run)) return;
    region.printAbove(trailLine(event, screen));
    hasTrail = true;
  };
  const onChange = (changed: RunView): void => {
    run = changed;
    seenAt = Date.now();
  };
  const close = (): void => {
    if (hasTrail) region.printAbove("");
    region.close();
  };
  signal.addEventListener("abort", close);
  try {
    return await muster.wait({ run: run.run }, { after: 0, signal, onEvent, onChange });
  } finally {
    close();
  }
}

/**
 * Shows the run that `begin` gives until it ends or cannot move, and then its outcome.
 * Gives the exit code of the run's state.
 */
export async function follow(
  invocation: Invocation,
  begin: (muster: Muster) => Promise<RunView>,
  render = renderOutcome,
): Promise<number> {
  const screen = screenOf(invocation);
  const since = Date.now();
  let id: string | undefined;
  const ended = await withMuster(invocation, async (muster, signal) => {
    const run = await begin(muster);
    id = run.run;
    signal.throwIfAborted();
    screen.lines(renderOpening(run, screen));
    return watch(muster, run, { screen, since, signal });
  });
  if (ended !== INTERRUPTED) {
    show(invocation, ended, render);
    return EXIT_OF_RUN[ended.status];
  }
  if (id === undefined) {
    screen.lines(["Interrupted. If the run had started, `muster status` lists it."]);
    return EXIT.interrupted;
  }
  // Closing interrupts the run only if this process served it, so its state is read afresh.
  const left = await withMuster(invocation, (muster) => muster.status({ run: id }));
  if (left !== INTERRUPTED) show(invocation, left, render);
  return EXIT.interrupted;
}
