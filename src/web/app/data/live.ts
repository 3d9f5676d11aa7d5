import { useEffect, useState } from "preact/hooks";
import type { Subject } from "../../api.ts";
import { onChange } from "./changes.ts";
import { get } from "./request.ts";

export interface Live<Body> {
  /** The last that came, which stays through a failure. */
  data: Body | null;
  error: string | null;
}

/** What `path` gives, kept fresh. Key the component by the path if old data must not linger. */
export function useLive<Body>(path: string, subject: Subject): Live<Body> {
  const [live, setLive] = useState<Live<Body>>({ data: null, error: null });
  useEffect(
    () =>
      onChange(subject, () =>
        get<Body>(path).then(
          (data) => setLive({ data, error: null }),
          ({ message }: Error) => setLive(({ data }) => ({ data, error: message })),
        ),
      ),
    [path, subject],
  );
  return live;
}
