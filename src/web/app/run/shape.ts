// What the graph and its layout say to each other.
import type { TaskView } from "../../../views/views.ts";

export const NODE = { width: 236, height: 62 };

/** All that a layout depends on. A task's status is no part of it. */
export interface Shape {
  tasks: Pick<TaskView, "id" | "parent" | "after">[];
  width: number;
  downward: boolean;
}

export interface Point {
  x: number;
  y: number;
}

export interface Link {
  from: string;
  to: string;
  kind: "delegated" | "after";
}

export interface Line {
  kind: Link["kind"];
  /** The middles of its two boxes, and between them of each gap that it takes through a rank. */
  points: Point[];
}

export interface Box extends Point {
  id: string;
}

export interface Placed {
  width: number;
  height: number;
  boxes: Box[];
  lines: Line[];
}
