import { relative } from "node:path";

/** Undefined for a path that is not in `folder`. */
export function pathIn(folder: string, path: string): string | undefined {
  const inside = relative(folder, path);
  return `${inside}/`.startsWith("../") ? undefined : inside;
}
