import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";

interface Props {
  /** When this changes, the keyboard and the scroll go back to the top, as on a new page. */
  place?: string;
  isDropped?: boolean;
  bar?: ComponentChildren;
  children: ComponentChildren;
}

export function Frame({ place, isDropped, bar, children }: Props): VNode {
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
        </div>
      </header>
      {isDropped && (
        <p class="note warn dropped" role="status">
          Disconnected, so this may be out of date. Reconnecting…
        </p>
      )}
      <main ref={main} tabIndex={-1}>
        {children}
      </main>
    </>
  );
}
