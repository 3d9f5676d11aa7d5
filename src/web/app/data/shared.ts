import { createContext } from "preact";
import type { AskedDecision } from "../../api.ts";

/** What every page of the facilitator's may need. */
export interface Shared {
  isDemo: boolean;
  /** The open decisions, of which no page shows another list. */
  inbox: AskedDecision[];
}

export const SharedContext = createContext<Shared>({ isDemo: false, inbox: [] });
