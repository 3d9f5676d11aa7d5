export type Addressee = "facilitator" | "product-thinker";

export type DecisionKind =
  | "question"
  | "permission"
  | "auth"
  | "model"
  | "plan"
  | "check"
  | "setup"
  | "pull-request"
  | "pane";

/** Something that a person owes. */
export interface Decision {
  id: string;
  checkout: string;
  /** Null, like `task`, for a pane that no run started. */
  run: string | null;
  task: string | null;
  kind: DecisionKind;
  to: Addressee;
  text: string;
  options: string[];
  recommended: string | null;
  /** What it is about. Two open decisions of one run never share a subject. */
  subject: string;
  openedAt: number;
  closedAt: number | null;
  /** Null while it is open, and if it was withdrawn. */
  answer: string | null;
}

/** Starts the name of the cursor of a decision that has no run. No run's id has a colon. */
export const LONE = "decision:";

export function newsOf({ id }: Decision): string {
  return LONE + id;
}
