import type { ComponentChildren, VNode } from "preact";
import { exactly } from "../ui/output.tsx";
import type { Piece } from "./colour-worker.ts";
import type { Line } from "./patch.ts";
import { differenceOf } from "./rows.ts";

/** Such a line is generated, and to lay all of it out would stall the page. */
const MOST_CHARACTERS = 5000;
const SIGNS = { added: "+", removed: "−", same: "" };

interface Props {
  line: Line;
  /** Which of its numbers are shown. */
  sides: readonly ("before" | "after")[];
  pieces: Piece[] | undefined;
  counterpart: Line | undefined;
  onComment: (line: Line) => void;
}

export function CodeLine({ line, sides, pieces, counterpart, onComment }: Props): VNode {
  const { kind, text, lacksNewline } = line;
  const more = text.length - MOST_CHARACTERS;
  const name = kind === "removed" ? `removed line ${line.before}` : `line ${line.after}`;
  return (
    <div class={`code-line ${kind}`}>
      <button
        type="button"
        class="numbers"
        aria-label={`Comment on ${name}`}
        onClick={() => onComment(line)}
      >
        {sides.map((side) => (
          <span data-number={line[side]} />
        ))}
      </button>
      <span class="sign">{SIGNS[kind]}</span>
      <code>
        {more > 0
          ? exactly(text.slice(0, MOST_CHARACTERS))
          : painted(pieces ?? [[text, ""]], counterpart && differenceOf(text, counterpart.text))}
        {more > 0 && <span class="escape">and {more} more characters</span>}
        {lacksNewline && kind !== "same" && <span class="escape">no newline</span>}
      </code>
    </div>
  );
}

/** Each piece is cut where the changed part of the line starts and ends. */
function painted(pieces: Piece[], changed?: [number, number] | null): ComponentChildren {
  const [start, end] = changed ?? [0, 0];
  let offset = 0;
  return pieces.map(([text, classes]) => {
    const [from, to] = [Math.max(0, start - offset), Math.max(0, end - offset)];
    offset += text.length;
    const middle = text.slice(from, to);
    return (
      <span class={classes}>
        {exactly(text.slice(0, from))}
        {middle && <mark>{exactly(middle)}</mark>}
        {exactly(text.slice(to))}
      </span>
    );
  });
}
