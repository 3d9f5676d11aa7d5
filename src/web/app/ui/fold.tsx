import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";

interface Props {
  summary: ComponentChildren;
  /** Shown only while it is open. */
  children: ComponentChildren;
  open?: boolean;
  onToggle?: (open: boolean) => void;
}

export function Fold({ summary, children, open = false, onToggle }: Props): VNode {
  const [isOpen, setOpen] = useState(open);
  const toggled = (event: Event): void => {
    const now = (event.currentTarget as HTMLDetailsElement).open;
    setOpen(now);
    onToggle?.(now);
  };
  return (
    <details class="fold" open={isOpen} onToggle={toggled}>
      <summary class="line">{summary}</summary>
      {isOpen && children}
    </details>
  );
}
