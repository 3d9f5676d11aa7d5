import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { NODE, type Placed, type Point } from "./shape.ts";

/** Straight through each rank and curved between them, so that it never goes behind a box. */
function pathOf(points: Point[], downward: boolean): string {
  const half = (downward ? NODE.height : NODE.width) / 2;
  const at = ({ x, y }: Point, ahead: number): string =>
    downward ? `${x} ${y + ahead}` : `${x + ahead} ${y}`;
  const reach = half + 30;
  return points
    .map((point, index) => {
      const previous = points[index - 1];
      if (!previous) return `M${at(point, half)}`;
      const curve = `C${at(previous, reach)} ${at(point, -reach)} ${at(point, -half)}`;
      return index === points.length - 1 ? curve : `${curve}L${at(point, half)}`;
    })
    .join("");
}

/**
 * A dashed line goes from a task to one that it delegated, and an arrow to one that waits for it.
 */
export function Lines({ placed, downward }: { placed: Placed; downward: boolean }): VNode {
  return useMemo(
    () => (
      <svg width={placed.width} height={placed.height} aria-hidden="true">
        <marker
          id="arrow"
          viewBox="0 0 6 6"
          refX="6"
          refY="3"
          markerWidth="5"
          markerHeight="5"
          orient="auto"
        >
          <path d="M0 0l6 3-6 3z" />
        </marker>
        {placed.lines.map(({ kind, points }) => (
          <path class={kind} d={pathOf(points, downward)} />
        ))}
      </svg>
    ),
    [placed, downward],
  );
}
