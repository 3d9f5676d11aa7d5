import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const BLOCK_ROWS = 25;

interface Props<Item> {
  items: readonly Item[];
  /** A guess, used until the rows have been drawn once. */
  rowHeight: number;
  /** Whether a row must stay in the document, as one that is to be scrolled to. */
  isKept?: (item: Item) => boolean;
  row: (item: Item, index: number) => ComponentChildren;
}

/** A list with rows of any height, of which only those near the screen are in the document. */
export function Windowed<Item>(props: Props<Item>): VNode {
  const blocks = Math.ceil(props.items.length / BLOCK_ROWS);
  return (
    <div>
      {Array.from({ length: blocks }, (_, block) => (
        <Block {...props} start={block * BLOCK_ROWS} />
      ))}
    </div>
  );
}

function Block<Item>(props: Props<Item> & { start: number }): VNode {
  const { items, rowHeight, isKept, row, start } = props;
  const element = useRef<HTMLDivElement>(null);
  const measured = useRef<number | null>(null);
  const [isNear, setNear] = useState(start === 0);
  useLayoutEffect(() => {
    const block = element.current;
    if (!block) return;
    const observer = new IntersectionObserver(
      (entries) => {
        const near = entries.at(-1)?.isIntersecting || block.contains(document.activeElement);
        if (!near && block.hasChildNodes()) measured.current = block.offsetHeight;
        setNear(near);
      },
      { root: block.closest(".scroll"), rootMargin: "600px" },
    );
    observer.observe(block);
    return () => observer.disconnect();
  }, []);
  const own = items.slice(start, start + BLOCK_ROWS);
  const isDrawn = isNear || (isKept !== undefined && own.some(isKept));
  const height = isDrawn ? "auto" : `${measured.current ?? own.length * rowHeight}px`;
  return (
    <div ref={element} style={{ height }}>
      {isDrawn && own.map((item, index) => row(item, start + index))}
    </div>
  );
}
