import { useEffect, useState } from "preact/hooks";
import type { TranscriptEntry, TranscriptPage } from "../../../views/board-views.ts";
import { keepFresh } from "../data/changes.ts";
import { get } from "../data/request.ts";

const LIMIT = 500;

interface Loaded {
  /** Oldest first. The last page grows as the agent works. */
  pages: TranscriptEntry[][] | null;
  hasEarlier: boolean;
  error: string | null;
}

/**
 * A transcript's end, and all that follows. Reading on from a position misses and doubles nothing.
 */
export function usePages(address: string): Loaded & { loadEarlier(): Promise<void> } {
  const [loaded, setLoaded] = useState<Loaded>({ pages: null, hasEarlier: false, error: null });
  const read = (query = ""): Promise<TranscriptPage> => get(`${address}&limit=${LIMIT}${query}`);
  useEffect(() => {
    let last: { source: TranscriptPage["source"]; position: number } | undefined;
    const readOn = async (): Promise<void> => {
      const from = last;
      const { source, entries, hasMore } = await read(from && `&after=${from.position}`);
      if (from && from.source !== source) {
        last = undefined;
        return readOn();
      }
      last = { source, position: entries.at(-1)?.position ?? from?.position ?? 0 };
      if (!from) return setLoaded({ pages: [entries], hasEarlier: hasMore, error: null });
      if (entries.length > 0)
        setLoaded((old) => ({
          ...old,
          pages: old.pages?.with(-1, [...(old.pages.at(-1) ?? []), ...entries]) ?? null,
        }));
      if (hasMore) return readOn();
    };
    return keepFresh("run", {
      load: readOn,
      onError: ({ message }) => setLoaded((old) => ({ ...old, error: message })),
    });
  }, [address]);
  const loadEarlier = async (): Promise<void> => {
    const { entries, hasMore } = await read(`&before=${loaded.pages?.[0]?.[0]?.position}`);
    setLoaded((old) => ({ ...old, pages: [entries, ...(old.pages ?? [])], hasEarlier: hasMore }));
  };
  return { ...loaded, loadEarlier };
}
