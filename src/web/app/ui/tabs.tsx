import type { VNode } from "preact";

export interface View {
  title: string;
  link: string;
}

export function ViewLinks({
  label,
  views,
  current,
}: {
  label: string;
  views: View[];
  current: string;
}): VNode {
  return (
    <nav class="tabs" aria-label={label}>
      {views.map(({ title, link }) => (
        <a href={link} aria-current={title === current ? "page" : undefined}>
          {title}
        </a>
      ))}
    </nav>
  );
}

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
  const views = titles.map((title) => ({ title, link: `${base}/${title.toLowerCase()}` }));
  return (
    <section class="card">
      <ViewLinks label="Views" views={views} current={shown} />
      {panels[shown]}
    </section>
  );
}
