// A tab's one stream says what to fetch again. It starts by naming all, so a drop loses nothing.
import { createParser } from "eventsource-parser";
import { useEffect, useState } from "preact/hooks";
import type { Streams, Subject } from "../../api.ts";
import { api, authorization } from "./request.ts";

type Connection = "connecting" | "live" | "dropped" | "refused";

/** Three of the server's heartbeats. A laptop that slept can hold a dead connection open. */
const MOST_SILENCE_MS = 45_000;
const RETRY_MS = { first: 500, most: 8000 };
const LEAST_REST_MS = 150;

/** The two people hear of different things, so only tabs of the same page stand in for each other. */
const PEERS = `muster${location.pathname}`;

const changes = new EventTarget();
const peers = new BroadcastChannel(PEERS);
peers.onmessage = (): void => {
  if (document.hidden) changes.dispatchEvent(new Event("inbox"));
};

const sleep = (ms: number): Promise<void> => new Promise((wake) => setTimeout(wake, ms));

/** Reads until the stream ends, and gives the status of a refusal. */
async function listen(
  path: string,
  signal: AbortSignal,
  onLive: () => void,
): Promise<number | null> {
  const reading = new AbortController();
  const end = (): void => reading.abort();
  const parser = createParser({
    onEvent({ data }) {
      const { changed }: Streams["GET /api/changes"]["data"] = JSON.parse(data);
      for (const subject of changed) changes.dispatchEvent(new Event(subject));
      if (changed.includes("inbox")) peers.postMessage("inbox");
      onLive();
    },
  });
  let silence = setTimeout(end, MOST_SILENCE_MS);
  const write = (text: string): void => {
    clearTimeout(silence);
    silence = setTimeout(end, MOST_SILENCE_MS);
    parser.feed(text);
  };
  try {
    const response = await fetch(path, {
      headers: authorization,
      signal: AbortSignal.any([signal, reading.signal]),
    });
    if (!response.ok) return response.status;
    await response.body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write }));
    return null;
  } catch {
    return null;
  } finally {
    clearTimeout(silence);
  }
}

async function stayConnected(
  path: string,
  signal: AbortSignal,
  tell: (state: Connection) => void,
): Promise<void> {
  let waitMs = RETRY_MS.first;
  while (!signal.aborted) {
    const refusal = await listen(path, signal, () => {
      waitMs = RETRY_MS.first;
      tell("live");
    });
    if (signal.aborted) return;
    if (refusal === 401) return tell("refused");
    // There is no such run. Its page says so, and the inbox still needs a stream.
    if (refusal === 400 && path !== api`/changes`)
      return stayConnected(api`/changes`, signal, tell);
    tell("dropped");
    await sleep(waitMs);
    waitMs = Math.min(waitMs * 2, RETRY_MS.most);
  }
}

function useHidden(): boolean {
  const [isHidden, setHidden] = useState(document.hidden);
  useEffect(() => {
    const follow = (): void => setHidden(document.hidden);
    document.addEventListener("visibilitychange", follow);
    follow();
    return () => document.removeEventListener("visibilitychange", follow);
  }, []);
  return isHidden;
}

/**
 * A browser opens six connections to a host, and a stream keeps one. So of the hidden tabs only one
 * listens, and tells the others. There are no locks on a page that a tunnel serves without HTTPS.
 */
export function useConnection(run: string | undefined): Connection {
  const [connection, setConnection] = useState<Connection>("connecting");
  const isHidden = useHidden();
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const path = run && !isHidden ? api`/changes?run=${run}` : api`/changes`;
    const connect = (): Promise<void> => stayConnected(path, signal, setConnection);
    if (isHidden && navigator.locks)
      navigator.locks.request(PEERS, { signal }, connect).catch(() => {});
    else void connect();
    return () => leaving.abort();
  }, [run, isHidden]);
  return connection;
}

/** Calls `load` now and after each change, one at a time, and rests longer after a slow one. */
export function onChange(subject: Subject, load: () => Promise<void>): () => void {
  let [isStale, isLoading] = [false, false];
  const refresh = async (): Promise<void> => {
    isStale = true;
    if (isLoading) return;
    isLoading = true;
    while (isStale) {
      isStale = false;
      const began = performance.now();
      await load();
      await sleep(Math.max(LEAST_REST_MS, 2 * (performance.now() - began)));
    }
    isLoading = false;
  };
  changes.addEventListener(subject, refresh);
  void refresh();
  return () => {
    isStale = false;
    changes.removeEventListener(subject, refresh);
  };
}
