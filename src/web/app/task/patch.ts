export interface PatchLine {
  kind: "file" | "hunk" | "added" | "removed" | "same";
  text: string;
  before?: number;
  after?: number;
}

/** A path may itself hold " b/". Unless the file was renamed, its header names it twice. */
function pathIn(header: string): string {
  const named =
    header.match(/^diff --git "?a\/(.+?)"? "?b\/\1"?$/) ?? header.match(/ "?b\/(.*?)"?$/);
  return named?.[1] ?? header;
}

/** A git patch as lines to show, with their numbers in the old file and the new. */
export function linesOfPatch(patch: string): PatchLine[] {
  const lines: PatchLine[] = [];
  let [before, after, inHunk] = [0, 0, false];
  for (const text of patch.split("\n")) {
    const hunk = text.match(/^@@ -(\d+)\S* \+(\d+)/);
    if (text.startsWith("diff --git ")) {
      inHunk = false;
      lines.push({ kind: "file", text: pathIn(text) });
    } else if (hunk) {
      [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
      lines.push({ kind: "hunk", text });
    } else if (!inHunk) {
      if (/^(new|deleted|old|rename|Binary|GIT binary) /.test(text))
        lines.push({ kind: "hunk", text });
    } else if (text.startsWith("+")) lines.push({ kind: "added", text, after: after++ });
    else if (text.startsWith("-")) lines.push({ kind: "removed", text, before: before++ });
    else if (text.startsWith(" "))
      lines.push({ kind: "same", text, before: before++, after: after++ });
    else if (text !== "") lines.push({ kind: "hunk", text });
  }
  return lines;
}
