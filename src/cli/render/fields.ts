import type { Page } from "../terminal/style.ts";
import { wrap } from "../terminal/wrap.ts";

/** A label and its lines, which are already printable. With no lines it is left out. */
export type Field = [label: string, lines: string[]];

export function renderFields(fields: Field[], page: Page): string[] {
  const width = Math.max(8, ...fields.map(([label]) => label.length)) + 2;
  return fields.flatMap(([label, lines]) =>
    lines.flatMap((line, index) =>
      wrap(`  ${page.style.dim((index === 0 ? label : "").padEnd(width))}`, line, page),
    ),
  );
}

/** Joins the blocks that have lines, with a blank line between them. */
export function paragraphs(...blocks: string[][]): string[] {
  return blocks
    .filter((block) => block.length > 0)
    .flatMap((block, index) => (index === 0 ? block : ["", ...block]));
}
