import { PASS, type Ruling } from "./ruling.ts";

/** A hold, if one of the globs matches one of the texts. */
export function holdOf(globs: readonly string[], texts: readonly string[]): Ruling {
  const glob = globs.find((each) => texts.some((text) => matches(each.trim(), text)));
  return glob === undefined ? PASS : { kind: "hold", reason: `It matches the hold \`${glob}\`.` };
}

/** `*` matches any text. A regular expression could take very long over several of them. */
function matches(glob: string, text: string): boolean {
  const [first = "", ...pieces] = glob.split("*");
  const last = pieces.pop();
  if (last === undefined) return text === glob;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found === -1) return false;
    at = found + piece.length;
  }
  return text.slice(at).endsWith(last);
}
