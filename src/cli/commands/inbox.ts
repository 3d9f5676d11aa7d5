import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderDecisions, renderDecisionsByCheckout } from "../render/decisions.ts";

export default function inbox(invocation: Invocation, { all }: { all?: boolean }): Promise<number> {
  const render = all ? renderDecisionsByCheckout : renderDecisions;
  return perform(
    invocation,
    (muster) => muster.inbox({ all }),
    (open, page) => (open.length > 0 ? render(open, page) : ["No open decisions."]),
  );
}
