import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";

const UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export function useNow(everyMs: number): number {
  const [, setTicks] = useState(0);
  useEffect(() => {
    const timer = setInterval(() => setTicks((ticks) => ticks + 1), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return Date.now();
}

export function Ago({ at }: { at: number }): VNode {
  const passed = useNow(30_000) - at;
  const unit = UNITS.find(([, ms]) => passed >= ms);
  return (
    <time title={new Date(at).toLocaleString()}>
      {unit ? relative.format(-Math.floor(passed / unit[1]), unit[0]) : "just now"}
    </time>
  );
}
