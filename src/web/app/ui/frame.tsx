import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { clock } from "../../../views/quantities.ts";
import { lateOutcomes } from "../data/actions.ts";
import { useCell } from "../data/cell.ts";
import { staleness } from "../data/stale.ts";
import { NotifyButton } from "./notify-button.tsx";
import { OutcomeNote } from "./states.tsx";

interface Props {
  /** When this changes, the keyboard and the scroll go back to the top, as on a new page. */
  place?: string;
  /** False for a page that shows nothing of the store. */
  isLive?: boolean;
  bar?: ComponentChildren;
  children: ComponentChildren;
}

export function Frame({ place, isLive = true, bar, children }: Props): VNode {
  const main = useRef<HTMLElement>(null);
  const shown = useRef(place);
  useEffect(() => {
    if (shown.current === place) return;
    shown.current = place;
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [place]);
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header class="bar">
        <div class="line">
          <a class="brand line" href="#/">
            <svg viewBox="0 0 32 32" aria-hidden="true">
              <rect width="32" height="32" rx="7" />
              <path d="M9 22V11l7 8 7-8v11" />
            </svg>
            Muster
          </a>
          {bar}
          <span class="grow" />
          {isLive && <NotifyButton />}
        </div>
        {isLive && <Stale />}
      </header>
      <main ref={main} tabIndex={-1}>
        <LateOutcomes />
        {children}
      </main>
    </>
  );
}

function Stale(): VNode | null {
  const stale = useCell(staleness);
  if (stale === null) return null;
  return (
    <p class="note warn stale" role="status">
      <b>This page may be out of date since {clock(stale.since)}.</b> {stale.cause} Trying again…
    </p>
  );
}

function LateOutcomes(): VNode | null {
  const outcomes = useCell(lateOutcomes);
  if (outcomes.length === 0) return null;
  const dismiss = (): void => {
    lateOutcomes.value = [];
  };
  return (
    <div class="line top">
      <div class="stack grow">
        {outcomes.map((outcome) => (
          <OutcomeNote outcome={outcome} />
        ))}
      </div>
      <button type="button" onClick={dismiss}>
        Dismiss
      </button>
    </div>
  );
}
