import { Graph, layout } from "@dagrejs/dagre";
import {
  type Box,
  type Line,
  type Link,
  NODE,
  type Placed,
  type Point,
  type Shape,
} from "./shape.ts";

const GAP = 20;
const MARGIN = 24;
/** With more tasks than this straight under the root, its lines to them would hide the plan. */
const MOST_ROOT_LINES = 10;

function linksOf({ tasks }: Shape): Link[] {
  const known = new Set(tasks.map(({ id }) => id));
  const links = tasks.flatMap(({ id: to, parent, after }): Link[] => {
    const before = after.filter((id) => known.has(id));
    if (before.length > 0) return before.map((from) => ({ from, to, kind: "after" }));
    return parent === null ? [] : [{ from: parent, to, kind: "delegated" }];
  });
  const others = links.filter(({ from }) => from !== tasks[0]?.id);
  return links.length - others.length > MOST_ROOT_LINES ? others : links;
}

/** The sets of tasks that lines join, in the plan's order. */
function groupsOf(ids: string[], links: Link[]): Set<string>[] {
  const groups = new Map(ids.map((id) => [id, new Set([id])]));
  for (const { from, to } of links) {
    const [kept, joining] = [groups.get(from), groups.get(to)];
    if (!kept || !joining || kept === joining) continue;
    for (const id of joining) groups.set(id, kept.add(id));
  }
  return [...new Set(groups.values())];
}

function placeGroup(ids: Set<string>, links: Link[], downward: boolean): Placed {
  if (links.length === 0)
    return { ...NODE, boxes: [...ids].map((id) => ({ id, x: 0, y: 0 })), lines: [] };
  const graph = new Graph();
  const spacing = downward
    ? ({ rankdir: "TB", ranksep: 40 } as const)
    : ({ rankdir: "LR", ranksep: 64 } as const);
  graph.setGraph({ ...spacing, nodesep: GAP, ranker: "tight-tree" });
  for (const id of ids) graph.setNode(id, { ...NODE });
  for (const { from, to } of links) graph.setEdge(from, to, {});
  layout(graph);
  const boxes = [...ids].map((id): Box => {
    const { x, y } = graph.node(id);
    return { id, x: x - NODE.width / 2, y: y - NODE.height / 2 };
  });
  const lines = links.map(({ from, to, kind }): Line => {
    // Every other point of dagre's lies between two ranks, where the curve needs none.
    const bends: Point[] = graph.edge(from, to).points.slice(1, -1);
    const gaps = bends.filter((_, index) => index % 2 === 1);
    return { kind, points: [graph.node(from), ...gaps, graph.node(to)] };
  });
  const { width, height } = graph.graph();
  return { width, height, boxes, lines };
}

/** Lays each group out alone, and then sets the groups in rows like words on a page. */
export function place(shape: Shape): Placed {
  const links = linksOf(shape);
  const whole: Placed = { width: 0, height: 0, boxes: [], lines: [] };
  let [left, top] = [MARGIN, MARGIN];
  for (const ids of groupsOf(
    shape.tasks.map(({ id }) => id),
    links,
  )) {
    const group = placeGroup(
      ids,
      links.filter(({ to }) => ids.has(to)),
      shape.downward,
    );
    if (left > MARGIN && left + group.width + MARGIN > shape.width) {
      [left, top] = [MARGIN, whole.height - MARGIN + GAP];
    }
    const moved = ({ x, y }: Point): Point => ({ x: x + left, y: y + top });
    for (const box of group.boxes) whole.boxes.push({ id: box.id, ...moved(box) });
    for (const { kind, points } of group.lines)
      whole.lines.push({ kind, points: points.map(moved) });
    whole.width = Math.max(whole.width, left + group.width + MARGIN);
    whole.height = Math.max(whole.height, top + group.height + MARGIN);
    left += group.width + GAP;
  }
  return whole;
}
