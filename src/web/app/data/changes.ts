// A tab's one stream says what to fetch again. It starts by naming all, so a drop loses nothing.
import { createParser } from "eventsource-parser";
import { useEffect, useState } from "preact/hooks";
import type { Streams, Subject } from "../../api.ts";
import { refuseLink } from "./link.ts";
import { api, authorization, type RequestError, UNREACHABLE } from "./request.ts";
import { reportTrouble } from "./stale.ts";

/** Three of the server's heartbeats. A laptop that slept can hold a dead connection open. */
const MOST_SILENCE_MS = 45_000;
const RETRY_MS = { first: 500, most: 8000 };
const LEAST_REST_MS = 150;

/** The two people hear of different things, so only tabs of the same page stand in for each other. */
const PEERS = `muster${location.pathname}`;

const changes = new EventTarget();
const peers = new BroadcastChannel(PEERS);
peers.onmessage = ({ data }: MessageEvent<Subject[]>): void => {
  if (document.hidden) refresh(data);
};

export function refresh(subjects: readonly Subject[] = ["inbox", "home", "ended", "run"]): void {
  for (const subject of subjects) changes.dispatchEvent(new Event(subject));
}

// The stream does not tell of all that a person does in another window, such as aborting a merge.
addEventListener("focus", () => refresh(["run"]));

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
      refresh(changed);
      peers.postMessage(changed.filter((subject) => subject === "inbox" || subject === "ended"));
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

async function stayConnected(path: string, signal: AbortSignal): Promise<void> {
  let waitMs = RETRY_MS.first;
  while (!signal.aborted) {
    const refusal = await listen(path, signal, () => {
      waitMs = RETRY_MS.first;
      reportTrouble(changes);
    });
    if (signal.aborted) return;
    if (refusal === 401) return refuseLink();
    // There is no such run, or it was discarded. Its page says so, and the inbox still needs a stream.
    const isRunGone = refusal === 400 || refusal === 409;
    if (isRunGone && path !== api`/changes`) return stayConnected(api`/changes`, signal);
    reportTrouble(changes, UNREACHABLE);
    await sleep(waitMs);
    waitMs = Math.min(waitMs * 2, RETRY_MS.most);
  }
}

export function useHidden(): boolean {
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
export function useConnection(run: string | undefined): void {
  const isHidden = useHidden();
  useEffect(() => {
    const leaving = new AbortController();
    const { signal } = leaving;
    const path = run && !isHidden ? api`/changes?run=${run}` : api`/changes`;
    const connect = (): Promise<void> => stayConnected(path, signal);
    if (isHidden && navigator.locks)
      navigator.locks.request(PEERS, { signal }, connect).catch(() => {});
    else void connect();
    return () => leaving.abort();
  }, [run, isHidden]);
}

interface Loader {
  /** `signal` aborts once what it loads is no longer wanted. */
  load(signal: AbortSignal): Promise<void>;
  onError?(error: RequestError): void;
}

/**
 * Loads now and after each change, one at a time, and rests longer after a slow one. A load that
 * fails marks the page as stale, and is tried again until it succeeds or is refused.
 */
export function keepFresh(subject: Subject | null, loader: Loader): () => void {
  const leaving = new AbortController();
  const { signal } = leaving;
  let [isDue, isLoading, retryMs] = [false, false, RETRY_MS.first];
  let retry: ReturnType<typeof setTimeout> | undefined;
  const failed = (error: RequestError): void => {
    if (signal.aborted) return;
    loader.onError?.(error);
    reportTrouble(loader, error.isRefusal ? undefined : error.message);
    if (!error.isRefusal) retry = setTimeout(loadAgain, retryMs);
    retryMs = Math.min(retryMs * 2, RETRY_MS.most);
  };
  const loaded = (): void => {
    retryMs = RETRY_MS.first;
    reportTrouble(loader);
  };
  const loadAgain = async (): Promise<void> => {
    isDue = true;
    if (isLoading) return;
    isLoading = true;
    while (isDue && !signal.aborted) {
      isDue = false;
      clearTimeout(retry);
      const began = performance.now();
      await loader.load(signal).then(loaded, failed);
      const restMs = Math.max(LEAST_REST_MS, 2 * (performance.now() - began));
      await sleep(Math.min(restMs, RETRY_MS.most));
    }
    isLoading = false;
  };
  if (subject !== null) changes.addEventListener(subject, loadAgain, { signal });
  void loadAgain();
  return () => {
    leaving.abort();
    reportTrouble(loader);
  };
}
