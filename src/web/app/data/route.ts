import { useEffect, useState } from "preact/hooks";

export interface Route {
  page: "home" | "inbox" | "run" | "task" | "unknown";
  run?: string;
  task?: string;
  tab?: string;
}

export const runLink = (run: string): string => `#/runs/${run}`;
export const taskLink = (run: string, task: string): string => `${runLink(run)}/tasks/${task}`;

const RUN_PATH = /^\/runs\/(?<run>[^/]+)(\/tasks\/(?<task>[^/]+))?(\/(?<tab>\w+))?$/;

function routeOf(path: string): Route {
  if (path === "" || path === "/") return { page: "home" };
  if (path === "/inbox") return { page: "inbox" };
  const named = path.match(RUN_PATH)?.groups;
  return named ? { page: named.task ? "task" : "run", ...named } : { page: "unknown" };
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
