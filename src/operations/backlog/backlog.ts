// `muster backlog`. All that it must not forget is in the store or on the remote, so any number of
// these may run at once, and each may be killed at any instant.
import type { RunIssue } from "../../store/records/run.ts";
import type { BacklogFollowing } from "../../views/api.ts";
import type { RunView } from "../../views/views.ts";
import { operation } from "../context.ts";
import { Intake } from "./intake.ts";
import { Issues } from "./issues.ts";
import { News } from "./news.ts";
import { input, orderOf } from "./order.ts";
import { ServedRuns } from "./served-runs.ts";

const LOOK_EVERY_MS = 300;

export const backlog = operation(
  input,
  async (context, given, following: BacklogFollowing = {}): Promise<RunView[]> => {
    const { presence, clock } = context.engine;
    const signal = AbortSignal.any([context.signal, following.signal ?? []].flat());
    const order = await orderOf(context, given);
    const news = new News(following.onNews);
    const intake = new Intake(context, order, news);
    const served = new ServedRuns(context, order, news);
    await presence.during(async () => {
      while (!signal.aborted) {
        const wasAnyLive = await served.look();
        const next = await intake.startNext();
        if (typeof next !== "string") served.addNew(next);
        const isAnyTakenUp = await served.takeUp();
        if (order.once && next === "nothing" && !wasAnyLive && !isAnyTakenUp) return;
        if (typeof next === "string") await clock.sleep(LOOK_EVERY_MS, signal);
      }
    });
    return served.leave();
  },
);

export const previewBacklog = operation(input, async (context, given): Promise<RunIssue[]> => {
  const issues = await Issues.open(context, await orderOf(context, given));
  return (await issues.withoutRun()).map(({ number, url, title }) => ({ number, url, title }));
});
