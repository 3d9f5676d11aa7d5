// Text that is not prose: what a command printed, and commands and code themselves.

import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { escaped, printable } from "../../../printable.ts";
import { FAILURE } from "../../../shell/failure-line.ts";

/** Colours, moves of the cursor, and links. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: the codes that commands print
const TERMINAL_CODE = /\x1b\[[\d;:?]*[A-Za-z]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b\(B/g;

/**
 * What a browser would draw as nothing or as a plain space, or what reorders the text around it.
 * The selector that ends an emoji is part of what is seen.
 */
const UNSEEN =
  /([^\P{Cc}\t\n]|[\p{Cf}\p{Zl}\p{Zp}\u2800]|[^\P{Zs} ]|\p{DI}(?<!\p{Extended_Pictographic}\ufe0f))/u;

/** Lines that are kept in sight above the failure. */
const LEAD_PX = 48;

export function plainOutput(text: string): string {
  return printable(text.replace(TERMINAL_CODE, ""));
}

/** The text with every character in sight. One that could hide is marked, and spelled as an escape. */
export function exactly(text: string): ComponentChildren {
  return text
    .split(UNSEEN)
    .map((part, at) => (at % 2 === 0 ? part : <span class="escape">{escaped(part)}</span>));
}

/** With `hasFailed`, it opens at the first line that tells of a failure, or else at its end. */
export function Output({ text, hasFailed }: { text: string; hasFailed?: boolean }): VNode {
  const box = useRef<HTMLPreElement>(null);
  const lines = plainOutput(text).split(/(?<=\n)/);
  const first = hasFailed ? lines.findIndex((line) => FAILURE.test(line)) : -1;
  useLayoutEffect(() => {
    const pre = box.current as HTMLElement;
    const top = pre.querySelector("mark")?.offsetTop ?? pre.scrollHeight;
    if (hasFailed) pre.scrollTop = top - LEAD_PX;
  }, []);
  return (
    <pre ref={box} class="output" tabIndex={0}>
      {first === -1 ? (
        lines.join("")
      ) : (
        <>
          {lines.slice(0, first).join("")}
          <mark>{lines[first]}</mark>
          {lines.slice(first + 1).join("")}
        </>
      )}
    </pre>
  );
}
