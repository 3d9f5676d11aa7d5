// The one comment that answers a round of feedback.
import { OWN_MARK } from "../../forge/hearing.ts";
import type { Receipt } from "../../store/records/receipt.ts";
import { clip, paragraphs } from "../../text.ts";
import { list } from "../markdown.ts";
import { code, inertMarkdown } from "./inert.ts";
import { receiptInShort } from "./status.ts";

const MOST_REPLY_CHARACTERS = 12_000;

interface Round {
  run: string;
  /** From 1. */
  round: number;
  /** One line for each thing that was heard, such as "ann on sum.js:3: Name these". */
  asked: readonly string[];
  /** The worker's report. */
  reply: string;
  /** What the round pushed, and its receipt. Null if it changed nothing. */
  pushed: { commit: string; receipt: Receipt | null } | null;
}

export function roundComment({ run, round, asked, reply, pushed }: Round): string {
  const words = inertMarkdown(clip(reply, MOST_REPLY_CHARACTERS));
  return paragraphs(
    markOf(run, round),
    list(`**Round ${round}** answers`, asked.map(code)),
    words !== "" && words.replace(/^/gm, "> "),
    pushed === null
      ? "Nothing was changed."
      : `Pushed ${pushed.commit}. ${pushed.receipt ? `**${receiptInShort(pushed.receipt)}.**` : ""}`,
    `<sub>Muster, run \`${run}\`. The quoted words are its agent's.</sub>`,
  );
}

/** Anyone can type a mark, so the caller also looks at who wrote the comment. */
export function answersRound(comment: string, run: string, round: number): boolean {
  return comment.startsWith(markOf(run, round));
}

function markOf(run: string, round: number): string {
  return `${OWN_MARK} run ${run} round ${round} -->`;
}
