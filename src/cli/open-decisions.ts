import type { Muster } from "../views/api.ts";
import type { DecisionView, RunView } from "../views/views.ts";
import { isNumbered } from "./render/decisions.ts";

/** The decisions of a followed run that a person can still answer in place. */
export class OpenDecisions {
  readonly #muster: Muster;
  /** A view of the run can be older than an answer given here. */
  readonly #answered = new Set<string>();

  constructor(muster: Muster) {
    this.#muster = muster;
  }

  /** The product thinker's come last, since they are someone else's to answer. */
  of({ decisions }: RunView): DecisionView[] {
    const isTheirs = ({ to }: DecisionView): number => Number(to === "product-thinker");
    return decisions
      .filter(({ id }) => !this.#answered.has(id))
      .sort((a, b) => isTheirs(a) - isTheirs(b));
  }

  /** A number stands for that option, where the options are numbered. */
  async answer(decision: DecisionView, typed: string): Promise<void> {
    const isNumber = isNumbered(decision) && /^\d+$/.test(typed);
    const text = (isNumber && decision.options[Number(typed) - 1]) || typed;
    await this.#muster.answer({ id: decision.id, text });
    this.#answered.add(decision.id);
  }
}
