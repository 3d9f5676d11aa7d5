import "../styles/time-bar.css";
import type { VNode } from "preact";
import { shortDuration } from "../../../views/quantities.ts";
import { shownParts } from "../../../views/time-parts.ts";
import type { TimeSpent } from "../../../views/views.ts";

/** The legend says all that the bar does, so the bar is hidden from screen readers. */
export function TimeBar({ time }: { time: TimeSpent }): VNode | null {
  const parts = shownParts(time);
  if (parts.length === 0) return null;
  return (
    <section class="card time-spent">
      <h2>Where the time went</h2>
      <div class="time-bar" aria-hidden="true">
        {parts.map(({ part, label, ms }) => (
          <span key={part} data-part={part} title={label} style={{ flexGrow: ms }} />
        ))}
      </div>
      <ul class="small">
        {parts.map(({ part, label, ms }) => (
          <li key={part} data-part={part}>
            <span class="muted">{label}</span> <b>{shortDuration(ms)}</b>
          </li>
        ))}
      </ul>
    </section>
  );
}
