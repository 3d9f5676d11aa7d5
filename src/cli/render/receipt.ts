import { summaryOf, wordAccepter, wordFinding } from "../../evidence/summary.ts";
import { oneLine } from "../../printable.ts";
import type { CheckResult, Receipt } from "../../store/records/receipt.ts";
import { someOf } from "../../text.ts";
import { shortDuration } from "../../views/quantities.ts";
import type { Page } from "../terminal/style.ts";
import type { Field } from "./fields.ts";
import { MARKS } from "./marks.ts";

function checkLine({ command, exit, ms, retries, isSetup }: CheckResult, { style }: Page): string {
  const { sign, tone } = MARKS[exit === 0 ? "done" : "failed"];
  const tries = retries > 0 ? `, on try ${retries + 1}` : "";
  const result = `exit ${exit} in ${shortDuration(ms)}${tries}`;
  return `${style[tone](sign)} ${isSetup ? "setup: " : ""}${oneLine(command)}  ${style.dim(result)}`;
}

export function evidenceOf(receipt: Receipt, page: Page): Field[] {
  const { green, yellow } = page.style;
  const checks = receipt.checks.map((check) => checkLine(check, page));
  const review = `${green("✓")} holds: ${oneLine(receipt.reason ?? "")}`;
  const summary = summaryOf(receipt);
  const findings = (isAccepted: boolean): string[] =>
    receipt.findings
      .filter(({ acceptedBy }) => (acceptedBy !== null) === isAccepted)
      .map(
        (finding) =>
          `${yellow(oneLine(wordFinding(finding)))}${isAccepted ? page.style.dim(`  ${wordAccepter(finding)}`) : ""}`,
      );
  return [
    ["Tests", summary === undefined ? [] : [page.style.bold(summary)]],
    ["Checks", checks.length > 0 ? checks : [yellow("unchecked: no check was run")]],
    ["Waived", [...receipt.waived, someOf(receipt.waivedTests)].filter(Boolean).map(oneLine)],
    ["Found", findings(false)],
    ["Accepted", findings(true)],
    ["Review", [receipt.verdict === null ? yellow("not reviewed") : review]],
    ["Notes", receipt.notes.map((note) => page.style.dim(oneLine(note)))],
    ["Sandbox", receipt.sandboxed ? [] : [yellow("commands ran outside the sandbox")]],
  ];
}
