import { linkOf, readAccess } from "../../attention/link.ts";
import { homeOf } from "../../settings/home.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderDecisions, renderDecisionsByCheckout } from "../render/decisions.ts";

export default function inbox(invocation: Invocation, { all }: { all?: boolean }): Promise<number> {
  const render = all ? renderDecisionsByCheckout : renderDecisions;
  return perform(
    invocation,
    async (muster) => {
      const open = await muster.inbox({ all });
      // Links hold tokens, so the operation, which agents also call, leaves them out.
      const access = await readAccess(homeOf(invocation.env));
      return open.map((decision) => ({ ...decision, link: access && linkOf(access, decision.to) }));
    },
    (open, page) => (open.length > 0 ? render(open, page) : ["No open decisions."]),
  );
}
