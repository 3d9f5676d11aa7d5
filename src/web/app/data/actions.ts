// All that a person asks the server to do. An action has a name, and only one of that name is under
// way at a time. What comes of it is shown beside its button, or on any page if that has gone.

import { useEffect } from "preact/hooks";
import { Cell, cellIn, useCell } from "./cell.ts";
import { refresh } from "./changes.ts";
import type { RequestError } from "./request.ts";

export interface Outcome {
  isFailure: boolean;
  text: string;
}

export interface Action {
  isBusy: boolean;
  outcome: Outcome | null;
  /** `work` may give words for the person. */
  perform(work: () => Promise<unknown>): Promise<void>;
}

const IN_DOUBT = "What you asked for may or may not have been done.";

const actions = new Map<string, Cell<"busy" | Outcome | null>>();

/** Those whose buttons had gone by the time that they came. They stay until they are dismissed. */
export const lateOutcomes = new Cell<Outcome[]>([]);

export function showLate(outcome: Outcome): void {
  lateOutcomes.value = [...lateOutcomes.value, outcome];
}

export function useAction(name: string): Action {
  const cell = cellIn(actions, name, null);
  const state = useCell(cell);
  useEffect(
    () => () => {
      if (cell.value !== "busy") cell.value = null;
    },
    [cell],
  );
  const perform = async (work: () => Promise<unknown>): Promise<void> => {
    if (cell.value === "busy") return;
    cell.value = "busy";
    const outcome = await work().then(outcomeOf, failureOf);
    cell.value = cell.isShown ? outcome : null;
    if (outcome !== null && !cell.isShown) showLate(outcome);
    refresh();
  };
  return { isBusy: state === "busy", outcome: state === "busy" ? null : state, perform };
}

function outcomeOf(text: unknown): Outcome | null {
  return typeof text === "string" ? { isFailure: false, text } : null;
}

function failureOf({ message, status }: RequestError): Outcome {
  return { isFailure: true, text: status === null ? `${message} ${IN_DOUBT}` : message };
}
