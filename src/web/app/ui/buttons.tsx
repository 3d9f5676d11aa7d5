// A click is meant for what the person saw when they began it. Buttons that act come and go with the
// run, so none of them takes a click for a moment after one was pressed, or any has come or gone.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import type { Action } from "../data/actions.ts";
import { Cell, useCell } from "../data/cell.ts";

const SETTLE_MS = 700;

const isSettling = new Cell(false);
let settled: ReturnType<typeof setTimeout> | undefined;

function unsettle(): void {
  isSettling.value = true;
  clearTimeout(settled);
  settled = setTimeout(() => {
    isSettling.value = false;
  }, SETTLE_MS);
}

interface Props {
  action: Action;
  work: () => Promise<unknown>;
  look?: string;
  children: ComponentChildren;
  /** What it would do. When this changes, it counts as another button. */
  meaning: string;
}

export function ActionButton({ action, work, look, meaning, children }: Props): VNode {
  const isWaiting = useCell(isSettling) || action.isBusy;
  useLayoutEffect(() => {
    unsettle();
    return unsettle;
  }, [meaning]);
  const press = (): void => {
    const isMeant = !isSettling.value;
    // One who goes on clicking has not looked yet.
    unsettle();
    if (isMeant) void action.perform(work);
  };
  return (
    <button type="button" class={look} aria-disabled={isWaiting} onClick={press}>
      {children}
    </button>
  );
}

interface ChoicesProps<Value> {
  label: string;
  /** By the words on their buttons. */
  choices: [word: string, value: Value][];
  chosen: Value;
  onChoose: (value: Value) => void;
}

/** A few ways to see or do one thing, which act on nothing by themselves. */
export function Choices<Value>({ label, choices, chosen, onChoose }: ChoicesProps<Value>): VNode {
  return (
    <fieldset class="line wrap choices" aria-label={label}>
      {choices.map(([word, value]) => (
        <button
          type="button"
          class="choice"
          aria-pressed={value === chosen}
          onClick={() => onChoose(value)}
        >
          {word}
        </button>
      ))}
    </fieldset>
  );
}
