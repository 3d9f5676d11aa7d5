import type { Receipt } from "../store/records/receipt.ts";
import { bullets, paragraphs, tail } from "../text.ts";
import { code, inertBlock } from "./pull-request/inert.ts";
import { summaryOf, wordAccepter } from "./summary.ts";

const HEADLINES = {
  holds: "✅ The change holds",
  questioned: "⚠️ The change is questioned",
  fails: "❌ The change fails its checks",
};

/** A job's summary may have 1 MiB, and a comment 65,536 characters. */
const MOST_ITEMS = 25;

/** Names and output come from the change, so each is set as code, where it can mention or link nothing. */
export function receiptMarkdown({
  status,
  base,
  receipt,
  origins = [],
  leftOut = [],
}: {
  status: keyof typeof HEADLINES;
  base: string;
  receipt: Receipt;
  /** In words: where the checks came from, and what of CI's is not among them. */
  origins?: readonly string[];
  leftOut?: readonly string[];
}): string {
  const { checks, findings, notes, waivedTests, reason } = receipt;
  const summary = summaryOf(receipt);
  const failures = status === "fails" ? checks.filter(({ exit }) => exit !== 0).slice(0, 3) : [];
  return paragraphs(
    `### ${HEADLINES[status]}`,
    summary && `**${summary}.**`,
    checks.length === 0 && "**No check ran, so the change is unchecked.**",
    list(
      "Findings",
      findings.map(
        (finding) => `${code(finding.path)}, ${wordAccepter(finding)}: ${code(finding.text)}`,
      ),
    ),
    list(
      "Checks",
      checks.map(
        ({ command, exit, isSetup }) =>
          `${isSetup ? "The setup " : ""}${code(command)} ${exit === 0 ? "passed" : `failed with exit code ${exit}`}`,
      ),
    ),
    ...failures.map(({ output }) => output.trim() && inertBlock(tail(output.trim(), 3000))),
    list("Origin of the checks", origins.map(code)),
    list("Left out", leftOut.map(code)),
    list("Waived, and failing on the base too", waivedTests.map(code)),
    list("Review", reason === null ? [] : [`holds: ${code(reason)}`]),
    list("Notes", [
      ...notes.map(code),
      ...(receipt.sandboxed ? [] : ["The checks ran outside the sandbox."]),
    ]),
    `<sub>Muster compared tree ${receipt.tree.slice(0, 12)} with commit ${base.slice(0, 12)}.</sub>`,
  );
}

export function list(title: string, items: readonly string[]): string {
  const more = items.length > MOST_ITEMS ? [`and ${items.length - MOST_ITEMS} more`] : [];
  return items.length === 0
    ? ""
    : `${title}:\n${bullets([...items.slice(0, MOST_ITEMS), ...more])}`;
}
