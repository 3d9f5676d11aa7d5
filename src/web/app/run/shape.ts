// What the graph and its layout say to each other.
import type { TaskView } from "../../../views/views.ts";

export const NODE = { width: 236, height: 62 };

/** All that a layout depends on. A task's status is no part of it. */
export interface Shape {
  tasks: Pick<TaskView, "id" | "parent" | "after">[];
  width: number;
  downward: boolean;
}

export interface Link {
  from: string;
  to: string;
  kind: "delegated" | "after";
}

export interface Box {
  id: string;
  x: number;
  y: number;
}

export interface Placed {
  width: number;
  height: number;
  boxes: Box[];
  links: Link[];
}
