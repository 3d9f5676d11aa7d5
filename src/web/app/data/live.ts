import { useEffect, useState } from "preact/hooks";
import type { Subject } from "../../api.ts";
import { keepFresh } from "./changes.ts";
import { get } from "./request.ts";

export interface Live<Body> {
  /** The last that came. It stays through a failure, while the page says that it is stale. */
  data: Body | null;
  error: string | null;
}

const NOTHING = { data: null, error: null };

/**
 * What `path` gives, fetched again when `subject` changes, or with none only once. While the path is
 * null there is no data. Key the component by the path if old data must not linger.
 */
export function useLive<Body>(path: string | null, subject: Subject | null): Live<Body> {
  const [live, setLive] = useState<Live<Body>>(NOTHING);
  useEffect(() => {
    if (path === null) return setLive(NOTHING);
    return keepFresh(subject, {
      async load(signal) {
        const data = await get<Body>(path);
        if (!signal.aborted) setLive({ data, error: null });
      },
      onError: ({ isRefusal, message }) =>
        setLive(({ data }) => ({ data: isRefusal ? null : data, error: message })),
    });
  }, [path, subject]);
  return path === null ? NOTHING : live;
}
