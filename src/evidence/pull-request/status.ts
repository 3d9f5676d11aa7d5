// Muster's own status on a pull request's head.
import type { Status } from "../../forge/forge.ts";
import type { Receipt } from "../../store/records/receipt.ts";
import { counted, firstLine } from "../../text.ts";
import { summaryOf } from "../summary.ts";

/** GitHub refuses a longer description. */
const MOST_CHARACTERS = 140;

/** `receipt` is null for a head that has not passed the checks, such as a draft's. */
export function statusOf(receipt: Receipt | null): Status {
  if (receipt === null) return { state: "pending", text: "This work has not passed the checks" };
  return { state: "green", text: firstLine(receiptInShort(receipt), MOST_CHARACTERS) };
}

/** Such as "2 checks pass, reviewed; 214 tests pass, 3 are new". It holds nobody's words but Muster's. */
export function receiptInShort(receipt: Receipt): string {
  const { checks, waived, verdict, findings } = receipt;
  const passed = checks.filter(({ exit }) => exit === 0).length;
  const failed = checks.length - passed;
  const facts = [
    checks.length === 0 && "No check ran",
    passed > 0 && `${counted(passed, "check")} ${passed === 1 ? "passes" : "pass"}`,
    failed > 0 && `${counted(failed, "check")} ${failed === 1 ? "fails" : "fail"} as on the base`,
    waived.length > 0 && `${waived.length} waived`,
    verdict === null ? "not reviewed" : "reviewed",
    findings.length > 0 && `${counted(findings.length, "finding")} accepted`,
  ];
  return [facts.filter(Boolean).join(", "), summaryOf(receipt)].filter(Boolean).join("; ");
}
