import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { AskedDecision, Ended } from "../api.ts";
import { useAlerts } from "./data/alerts.ts";
import { type Live, useLive } from "./data/live.ts";
import { api } from "./data/request.ts";
import type { Route } from "./data/route.ts";
import { SharedContext } from "./data/shared.ts";
import { HomePage } from "./pages/home.tsx";
import { InboxPage } from "./pages/inbox.tsx";
import { ReviewPage } from "./pages/review.tsx";
import { RunPage } from "./pages/run.tsx";
import { StartPage } from "./pages/start.tsx";
import { TaskPage } from "./pages/task.tsx";
import { Uncounted } from "./ui/answer.tsx";
import { Frame } from "./ui/frame.tsx";
import { Empty } from "./ui/states.tsx";

function pageOf(
  { page, run = "", task = "root", tab }: Route,
  inbox: Live<AskedDecision[]>,
): [title: string, VNode] {
  const name = `${run}/${task}`;
  switch (page) {
    case "home":
      return ["Runs", <HomePage />];
    case "inbox":
      return ["Inbox", <InboxPage inbox={inbox} />];
    case "start":
      return ["New run", <StartPage />];
    case "run":
      return [run, <RunPage key={run} id={run} tab={tab} />];
    case "task":
      return [name, <TaskPage key={name} run={run} id={task} />];
    case "review":
      return [`Review ${name}`, <ReviewPage key={name} run={run} id={task} scope={tab} />];
    case "unknown":
      return [
        "Not found",
        <Empty isPage title="There is no such page">
          Runs, above, lists all that is here.
        </Empty>,
      ];
  }
}

/** The facilitator's pages. */
export function Board({ route, isDemo }: { route: Route; isDemo: boolean }): VNode {
  const inbox = useLive<AskedDecision[]>(api`/inbox`, "inbox");
  const ended = useLive<Ended[]>(api`/ended`, "ended");
  const shared = useMemo(() => ({ isDemo, inbox: inbox.data ?? [] }), [isDemo, inbox.data]);
  const [title, page] = pageOf(route, inbox);
  useAlerts(title, inbox.data, ended.data);
  const open = shared.inbox.length;
  const bar = (
    <nav class="line" aria-label="Pages">
      <a href="#/" aria-current={route.page === "home" ? "page" : undefined}>
        Runs
      </a>
      <a href="#/inbox" aria-current={route.page === "inbox" ? "page" : undefined}>
        Inbox {open > 0 && <span class="badge warn">{open}</span>}
      </a>
    </nav>
  );
  return (
    <SharedContext.Provider value={shared}>
      <Frame place={title} bar={bar}>
        <Uncounted open={inbox.data} />
        {page}
      </Frame>
    </SharedContext.Provider>
  );
}
