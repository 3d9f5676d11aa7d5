// Whose words on a forge reach an agent, and how they are set apart from Muster's own.
import { clip, fenced, firstLine } from "../text.ts";
import type { Forge, Remark } from "./forge.ts";

/** Starts each comment of Muster's. A forge does not show it. */
export const OWN_MARK = "<!-- muster";

interface Hearing {
  heard: Remark[];
  /** From those who are not heard. Muster's own are in neither list. */
  leftOut: Remark[];
}

/**
 * People who may write to the repository are heard, and so are the accounts in `listed`. `leftOut`
 * are the ids that were so last time. The forge is asked about their authors once they write more.
 */
export async function hear(
  forge: Pick<Forge, "mayWrite">,
  remarks: readonly Remark[],
  listed: readonly string[],
  leftOut: readonly string[] = [],
): Promise<Hearing> {
  const verdicts = new Map(listed.map((name) => [accountOf(name), true]));
  const hearing: Hearing = { heard: [], leftOut: [] };
  const others = remarks.filter((each) => !isOwn(each));
  const known = new Set(leftOut);
  const toAsk = new Set(
    others.filter(({ id, isBot }) => !isBot && !known.has(id)).map(({ author }) => author),
  );
  for (const remark of others) {
    const account = accountOf(remark.author);
    const isHeard =
      verdicts.get(account) ?? (toAsk.has(remark.author) && (await forge.mayWrite(remark.author)));
    verdicts.set(account, isHeard);
    (isHeard ? hearing.heard : hearing.leftOut).push(remark);
  }
  return hearing;
}

/** A person who pastes Muster's words pastes the mark too. Muster writes no reviews. */
function isOwn({ text, verdict, place }: Remark): boolean {
  return text.startsWith(OWN_MARK) && verdict === undefined && place === undefined;
}

/** `text` under a line that says whose it is, in a block that it cannot end. */
export function quoted(heading: string, text: string, most: number): string {
  return `${firstLine(heading, 400)}\n${fenced(clip(text.replace(/\r\n?/g, "\n").trim(), most))}`;
}

/** Forges take no notice of letter case in a name. */
function accountOf(name: string): string {
  return name.toLowerCase();
}
