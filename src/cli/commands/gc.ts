import { oneLine } from "../../printable.ts";
import { counted } from "../../text.ts";
import type { Freed } from "../../views/api.ts";
import { bytes } from "../../views/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";

function renderFreed(freed: Freed): string[] {
  if (freed.kept === undefined) return [wordFreed(freed)];
  return [
    wordFreed(freed),
    "These workspaces stay, since they may hold work that is on no ref. `muster shell RUN/TASK` opens one, and `muster discard RUN` puts its work on a ref and removes it:",
    ...freed.kept.map((kept) => `  ${oneLine(kept.path)}  ${bytes(kept.bytes)}`),
  ];
}

function wordFreed(freed: Freed): string {
  if (freed.bytes === 0)
    return freed.kept ? "Nothing was removed." : "Nothing is old enough to remove.";
  const source = freed.runs.length > 0 ? counted(freed.runs.length, "run") : "caches";
  return `Freed ${bytes(freed.bytes)} from ${source}. Records, branches and kept work stay.`;
}

export default function gc(
  invocation: Invocation,
  { olderThan }: { olderThan?: string },
): Promise<number> {
  return perform(invocation, (muster) => muster.gc({ olderThan }), renderFreed);
}
