import type { VNode } from "preact";

interface Props {
  /** The address that each tab's name is added to. */
  base: string;
  current: string | undefined;
  /** By their titles. The first is the default. */
  panels: Record<string, VNode>;
}

export function Tabs({ base, current, panels }: Props): VNode {
  const titles = Object.keys(panels);
  const shown = titles.find((title) => title.toLowerCase() === current) ?? titles[0] ?? "";
  return (
    <section class="card">
      <nav class="tabs" aria-label="Views">
        {titles.map((title) => (
          <a
            href={`${base}/${title.toLowerCase()}`}
            aria-current={title === shown ? "page" : undefined}
          >
            {title}
          </a>
        ))}
      </nav>
      {panels[shown]}
    </section>
  );
}
