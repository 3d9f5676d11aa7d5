import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderDecisions } from "../render/decisions.ts";

export default function inbox(invocation: Invocation, { all }: { all?: boolean }): Promise<number> {
  return perform(
    invocation,
    (muster) => muster.inbox({ all }),
    (open, page) => (open.length > 0 ? renderDecisions(open, page) : ["No open decisions."]),
  );
}
