import { counted } from "../../../text.ts";

export function folderName(path: string): string {
  return path.split("/").at(-1) || path;
}

export function wordUnfinished(count: number): string {
  return `${counted(count, "task")} did not finish`;
}
