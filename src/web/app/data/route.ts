import { useEffect, useState } from "preact/hooks";

export interface Route {
  page: "home" | "inbox" | "start" | "run" | "task" | "review" | "unknown";
  run?: string;
  task?: string;
  /** On a review page, its scope. */
  tab?: string;
}

export const runLink = (run: string): string => `#/runs/${run}`;
export const taskLink = (run: string, task: string): string => `${runLink(run)}/tasks/${task}`;
export const reviewLink = (run: string, task = "root"): string => `${taskLink(run, task)}/review`;

const RUN_PATH =
  /^\/runs\/(?<run>[^/]+)(\/tasks\/(?<task>[^/]+))?(?<review>\/(review|diff|receipt))?(\/(?<tab>[\w-]+))?$/;
const PAGES = new Map<string, Route["page"]>([
  ["", "home"],
  ["/", "home"],
  ["/inbox", "inbox"],
  ["/new", "start"],
]);

function routeOf(path: string): Route {
  const { run, task, review, tab } = path.match(RUN_PATH)?.groups ?? {};
  if (run === undefined) return { page: PAGES.get(path) ?? "unknown" };
  return { page: review ? "review" : task ? "task" : "run", run, task, tab };
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return routeOf(hash.slice(1));
}
