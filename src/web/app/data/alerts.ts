import { useEffect, useRef } from "preact/hooks";
import type { Question } from "../../api.ts";

/** Counts the open decisions in the tab's title, and notifies of those that open from now on. */
export function useAlerts(title: string, decisions: Question[] | null): void {
  const known = useRef<Set<string> | null>(null);
  const count = decisions?.length ?? 0;
  useEffect(() => {
    document.title = `${count > 0 ? `(${count}) ` : ""}${title} · Muster`;
  }, [title, count]);
  useEffect(() => {
    if (decisions === null) return;
    const before = known.current;
    known.current = new Set(decisions.map(({ id }) => id));
    if (before === null || globalThis.Notification?.permission !== "granted") return;
    decisions.filter(({ id }) => !before.has(id)).forEach(notify);
  }, [decisions]);
}

function notify({ id, text }: Question): void {
  try {
    // The tag makes one notification of those from several tabs.
    const shown = new Notification("Muster needs an answer", { body: text.slice(0, 200), tag: id });
    shown.onclick = (): void => {
      focus();
      location.hash = "/inbox";
    };
  } catch {
    // Chrome on Android notifies only from a service worker. The title still tells.
  }
}
