// How a person who is looking elsewhere hears of news: by the tab's title, and by a notification.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Ended, Question } from "../../api.ts";
import { wordUnfinished } from "../ui/names.ts";
import { useHidden } from "./changes.ts";
import { reviewLink, runLink } from "./route.ts";

interface News {
  /** The same in every tab, which makes one notification of theirs. */
  tag: string;
  title: string;
  body: string;
  link: string;
}

const ENDS: Partial<Record<Ended["status"], string>> = {
  done: "is done",
  failed: "failed",
  stopped: "was stopped",
  limited: "reached a limit",
  interrupted: "was interrupted",
};

/** The title counts the open decisions, and the runs that have ended since the tab was last seen. */
export function useAlerts(
  title: string,
  decisions: Question[] | null,
  ended?: Ended[] | null,
): void {
  const isHidden = useHidden();
  const [unseen, setUnseen] = useState(0);
  useFresh(decisions?.map(newsOfDecision), notify);
  useFresh(useEndedSinceLoad(ended)?.map(newsOfEnd), (news) => {
    notify(news);
    if (isHidden) setUnseen((count) => count + 1);
  });
  useEffect(() => setUnseen(0), [isHidden]);
  const count = (decisions?.length ?? 0) + unseen;
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}${title} · Muster`;
  }, [title, count]);
}

/** The list is of the newest runs, so a discard lets in one that ended long ago. */
function useEndedSinceLoad(ended: Ended[] | null | undefined): Ended[] | undefined {
  const last = useRef<number>(undefined);
  if (!ended) return undefined;
  last.current ??= Math.max(0, ...ended.map(({ endedAt }) => endedAt ?? 0));
  const since = last.current;
  return ended.filter(({ endedAt }) => endedAt === null || endedAt > since);
}

/** Tells of each that the last list lacked. What the first list holds is no news. */
function useFresh(all: News[] | undefined, tell: (news: News) => void): void {
  const known = useRef<string[]>(undefined);
  const tags = all?.map(({ tag }) => tag);
  useEffect(() => {
    const before = known.current;
    known.current = tags ?? before;
    for (const news of all ?? []) if (before && !before.includes(news.tag)) tell(news);
  }, [tags?.join()]);
}

function newsOfDecision({ id, text }: Question): News {
  return { tag: id, title: "Muster needs an answer", body: text, link: "#/inbox" };
}

function newsOfEnd({ run, title, status, unfinished, endedAt }: Ended): News {
  const but = unfinished > 0 ? `, but ${wordUnfinished(unfinished)}` : "";
  return {
    tag: `${run} ${status} ${endedAt}`,
    title: `Run ${run} ${ENDS[status]}${but}`,
    body: title,
    link: status === "done" ? reviewLink(run) : runLink(run),
  };
}

function notify({ tag, title, body, link }: News): void {
  if (globalThis.Notification?.permission !== "granted") return;
  try {
    new Notification(title, { body: body.slice(0, 200), tag }).onclick = (): void => {
      focus();
      location.hash = link;
    };
  } catch {
    // Chrome on Android notifies only from a service worker. The title still tells.
  }
}
