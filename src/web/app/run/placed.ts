import { useEffect, useState } from "preact/hooks";
import type { Live } from "../data/live.ts";
import type { Placed, Shape } from "./shape.ts";

const FAILED = "It could not be laid out. The Tasks tab lists every task.";

/** The layout of `shape`, made again only when the shape changes. The old one stays meanwhile. */
export function usePlaced(shape: Shape): Live<Placed> {
  const [placed, setPlaced] = useState<Live<Placed>>({ data: null, error: null });
  useEffect(() => {
    if (shape.width === 0) return;
    let worker: Worker | undefined;
    let isWanted = true;
    const fail = (): void => setPlaced({ data: null, error: FAILED });
    import("./layout-worker.ts")
      .then(({ address }) => {
        if (!isWanted) return;
        worker = new Worker(address, { type: "module" });
        worker.onmessage = ({ data }): void => setPlaced({ data, error: null });
        worker.onerror = fail;
        worker.postMessage(shape);
      })
      .catch(fail);
    return () => {
      isWanted = false;
      worker?.terminate();
    };
  }, [JSON.stringify(shape)]);
  return placed;
}
