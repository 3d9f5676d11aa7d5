import type { VNode } from "preact";
import type { AskedDecision } from "../../../views/board-views.ts";
import type { Live } from "../data/live.ts";
import { Decisions } from "../ui/decision.tsx";
import { Empty, Missing } from "../ui/states.tsx";

export function InboxPage({ inbox: { data, error } }: { inbox: Live<AskedDecision[]> }): VNode {
  return (
    <div class="narrow stack">
      <h1>Inbox</h1>
      {data === null ? <Missing what="the inbox" error={error} /> : <Decisions />}
      {data?.length === 0 && (
        <div class="card">
          <Empty title="Nothing needs you">
            Questions, permissions and plans to approve will appear here.
          </Empty>
        </div>
      )}
    </div>
  );
}
