import { failuresIn } from "../../evidence/checks.ts";
import { receiptMarkdown } from "../../evidence/markdown.ts";
import { linesOf, oneLine } from "../../printable.ts";
import { settingsFromFlags } from "../../settings/layers.ts";
import type { RunEvent } from "../../store/records/event.ts";
import { unaccepted } from "../../store/records/receipt.ts";
import { tail } from "../../text.ts";
import type { Verification, VerifyInput } from "../../views/api.ts";
import { wordOrigins, wordSomeLeftOut } from "../../views/origins.ts";
import { shortCommit } from "../../views/quantities.ts";
import { EXIT } from "../exit.ts";
import { followCall } from "../follow-call.ts";
import { type Invocation, show } from "../invocation.ts";
import { INTERRUPTED, withMuster } from "../open.ts";
import { type Field, paragraphs, renderFields } from "../render/fields.ts";
import { leftOutField } from "../render/origins.ts";
import { evidenceOf } from "../render/receipt.ts";
import type { GivenFlags } from "../setting-options.ts";
import type { Page } from "../terminal/style.ts";

type Options = Omit<VerifyInput, "ref" | "settings"> & { flags: GivenFlags; markdown?: boolean };

const HEADLINES = {
  holds: ["green", "✓ The change holds"],
  questioned: ["yellow", "? The change is questioned"],
  fails: ["red", "✗ The change fails its checks"],
} as const;

export default async function verify(
  invocation: Invocation,
  { flags, markdown, base, accept, review, ask }: Options,
  ref?: string,
): Promise<number> {
  const { stderr, cwd } = invocation;
  const input = { ref, base, accept, review, ask, settings: settingsFromFlags(flags, cwd) };
  const isShown = (event: RunEvent): boolean => {
    const isProgress = ["check", "retry", "tool-started"].includes(event.kind);
    return event.kind === "notice" || (isProgress && stderr.isTerminal);
  };
  const result = await withMuster(invocation, (muster) =>
    followCall(stderr, { isShown, doing: "judging the change" }, (following) =>
      muster.verify(input, following),
    ),
  );
  if (result === INTERRUPTED) return EXIT.interrupted;
  if (markdown) {
    const { origins } = result;
    const words = { origins: wordOrigins(origins), leftOut: wordSomeLeftOut(origins.leftOut) };
    const both = { ...result, markdown: receiptMarkdown({ ...result, ...words }) };
    show(invocation, both, (each) => linesOf(each.markdown));
  } else show(invocation, result, render);
  return result.status === "holds" ? EXIT.ok : EXIT.failed;
}

function render({ status, base, receipt, origins }: Verification, page: Page): string[] {
  const { style } = page;
  const [tone, headline] = HEADLINES[status];
  const [first] = unaccepted(receipt);
  const fields: Field[] = [
    ...evidenceOf(receipt, page).filter(([name]) => name !== "Review" || receipt.verdict !== null),
    ["Origin", wordOrigins(origins).map((line) => style.dim(oneLine(line)))],
    leftOutField(origins.leftOut, page),
    [
      "Next",
      first
        ? [`mend each, or accept its path: ${style.cyan(`--accept ${oneLine(first.path)}`)}`]
        : [],
    ],
  ];
  return paragraphs(
    ...(status === "fails"
      ? failuresIn(receipt.checks).map(({ output }) => linesOf(tail(output.trim(), 3000)))
      : []),
    [`${style[tone](style.bold(headline))}  ${style.dim(`against ${shortCommit(base)}`)}`],
    renderFields(fields, page),
  );
}
