import "./styles/base.css";
import "./styles/pages.css";
import "./styles/run.css";
import "./styles/task.css";
import "./styles/review.css";
import { render, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Me } from "../api.ts";
import { Board } from "./board.tsx";
import { useCell } from "./data/cell.ts";
import { useConnection } from "./data/changes.ts";
import { acceptLink, link, role, token } from "./data/link.ts";
import { useLive } from "./data/live.ts";
import { api } from "./data/request.ts";
import { useRoute } from "./data/route.ts";
import { AskPage } from "./pages/ask.tsx";
import { Frame } from "./ui/frame.tsx";
import { Empty, Missing } from "./ui/states.tsx";

function App(): VNode {
  const state = useCell(link);
  if (state === "untried" || state === "good") return <Pages />;
  return (
    <Frame isLive={false}>
      <Empty
        isPage
        title={state === "replaced" ? "This link has been replaced" : "This link does not work"}
      >
        {state === "replaced" ? "What you typed is kept. " : "It is incomplete or out of date. "}
        {role === "product-thinker" ? (
          "Ask the person who sent it for a new one."
        ) : (
          <>
            Open the link that <code>muster web</code> printed last.
          </>
        )}
      </Empty>
    </Frame>
  );
}

function Pages(): VNode {
  const route = useRoute();
  useConnection(role === "facilitator" ? route.run : undefined);
  const { data: me, error } = useLive<Me>(api`/me`, "inbox");
  const isMisplaced = me?.role === "product-thinker" && role === "facilitator";
  useEffect(() => {
    if (isMisplaced) location.replace(`/ask?token=${encodeURIComponent(token)}`);
    else if (me) acceptLink();
  }, [me?.role]);
  if (me === null || isMisplaced)
    return (
      <Frame isLive={false}>
        <Missing what="the page" error={error} />
      </Frame>
    );
  return role === "facilitator" ? <Board route={route} isDemo={me.isDemo} /> : <AskPage />;
}

render(<App />, document.getElementById("app") as HTMLElement);
