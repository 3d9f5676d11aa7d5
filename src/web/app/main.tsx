import "./styles/base.css";
import "./styles/pages.css";
import "./styles/run.css";
import "./styles/task.css";
import { render, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Me } from "../api.ts";
import { Board } from "./board.tsx";
import { useConnection } from "./data/changes.ts";
import { useLive } from "./data/live.ts";
import { api } from "./data/request.ts";
import { useRoute } from "./data/route.ts";
import { isThinkerPage, keepToken, token } from "./data/token.ts";
import { AskPage } from "./pages/ask.tsx";
import { Frame } from "./ui/frame.tsx";
import { Empty, Missing } from "./ui/states.tsx";

function App(): VNode {
  const route = useRoute();
  const connection = useConnection(isThinkerPage ? undefined : route.run);
  const { data: me, error } = useLive<Me>(api`/me`, "inbox");
  const isMisplaced = me?.role === "product-thinker" && !isThinkerPage;
  useEffect(() => {
    if (isMisplaced) location.replace(`/ask?token=${encodeURIComponent(token)}`);
    else if (me) keepToken();
  }, [me?.role]);
  if (connection === "refused") {
    return (
      <Frame>
        <Empty title="This link does not work">
          {isThinkerPage ? (
            "It is incomplete or out of date. Ask the person who sent it for a new one."
          ) : (
            <>
              Its token is missing or out of date. Open the link that <code>muster web</code>{" "}
              prints.
            </>
          )}
        </Empty>
      </Frame>
    );
  }
  if (me === null || isMisplaced)
    return (
      <Frame>
        <Missing what="the page" error={connection === "connecting" ? null : error} />
      </Frame>
    );
  const isDropped = connection === "dropped";
  return isThinkerPage ? (
    <AskPage isDropped={isDropped} />
  ) : (
    <Board route={route} isDropped={isDropped} />
  );
}

render(<App />, document.getElementById("app") as HTMLElement);
