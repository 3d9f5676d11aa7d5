import type { VNode } from "preact";
import { summaryOf, wordAccepter } from "../../../evidence/summary.ts";
import type {
  CheckResult,
  NewTest,
  Receipt,
  TestCounts,
  Verdict,
} from "../../../store/records/receipt.ts";
import type { Evidence } from "../../../store/records/task.ts";
import { counted } from "../../../text.ts";
import { wordOrigins, wordSomeLeftOut } from "../../../views/origins.ts";
import { shortCommit, shortDuration } from "../../../views/quantities.ts";
import { TREES } from "../../../views/under-way.ts";
import type { RunView, TaskDetail } from "../../api.ts";
import { Fold } from "../ui/fold.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { exactly, Output } from "../ui/output.tsx";
import { Mark } from "../ui/status.tsx";
import { goTo, type Target } from "./target.ts";

const UNFOLDED_TESTS = 6;

/** What is known of the changes that are shown. */
export function shownEvidence(detail: TaskDetail, isEarlier: boolean): Receipt | Evidence | null {
  return isEarlier ? detail.earlierReceipt : (detail.task.receipt ?? detail.evidence);
}

interface Props {
  run: RunView;
  detail: TaskDetail;
  isEarlier: boolean;
}

export function ReceiptCard({ run, detail, isEarlier }: Props): VNode {
  const evidence = shownEvidence(detail, isEarlier);
  const receipt = evidence !== null && "tree" in evidence ? evidence : null;
  const isWhole =
    detail.task.parent === null || run.tries.some(({ task }) => task === detail.task.id);
  const origins = [
    ...wordOrigins(run.origins),
    ...wordSomeLeftOut(run.origins.leftOut).map((line) => `Left out: ${line}`),
  ];
  return (
    <section class="card padded stack" aria-label="Receipt">
      <header class="line">
        <h2 class="grow">{isEarlier ? "Receipt of the earlier work" : "Receipt"}</h2>
        {receipt && (
          <span class="muted small">
            for tree <code>{shortCommit(receipt.tree)}</code>
          </span>
        )}
      </header>
      {receipt === null && (
        <p class="note warn">
          {evidence === null
            ? "There is no receipt, so the changes below are unchecked."
            : "There is no receipt yet. The checks have passed, but the work is still to be accepted."}
        </p>
      )}
      {evidence?.tests && <Counts tests={evidence.tests} findings={evidence.findings.length} />}
      {receipt?.tests && <p class="strong">{summaryOf(receipt)}.</p>}
      {evidence && <Found evidence={evidence} />}
      {receipt && <Circumstances receipt={receipt} />}
      {isWhole && origins.length > 0 && <p class="muted small plain">{origins.join("\n")}</p>}
      {!isEarlier && <Failures detail={detail} isOpen={evidence === null} />}
    </section>
  );
}

export function VerdictCard({ evidence }: { evidence: Receipt | Evidence | null }): VNode | null {
  if (evidence === null || !("verdict" in evidence)) return null;
  const { verdict, reason } = evidence;
  return (
    <section class="card padded" aria-label="Verdict">
      {verdict ? (
        <Ruling result={verdict} reason={reason ?? ""} />
      ) : (
        <p class="muted">There was no review.</p>
      )}
    </section>
  );
}

function Counts({ tests, findings }: { tests: TestCounts; findings: number }): VNode {
  const counts: [name: string, count: number, tone: string][] = [
    ["Pass", tests.passed, "good"],
    ["Fail", tests.failed, "bad"],
    ["Skipped", tests.skipped, "warn"],
    ["New", tests.added, "accent"],
    ["Findings", findings, "warn"],
  ];
  return (
    <dl class="card facts counts">
      {counts.map(([name, count, tone]) => (
        <div>
          <dt>{name}</dt>
          <dd>
            <b class={`toned ${count > 0 ? tone : "idle"}`}>{count}</b>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Found({ evidence }: { evidence: Receipt | Evidence }): VNode {
  const { checks, findings, notes, tests, newTests = [] } = evidence;
  const unlisted = (tests?.added ?? 0) - newTests.length;
  return (
    <>
      {findings.map((finding) => (
        <p class={`note plain ${finding.acceptedBy === null ? "bad" : "warn"}`}>
          <Place place={finding} /> {finding.text} <i>({wordAccepter(finding)})</i>
        </p>
      ))}
      {newTests.length > 0 && (
        <Fold
          summary={<span class="grow strong">New tests</span>}
          open={newTests.length <= UNFOLDED_TESTS}
        >
          <ul class="bare inset">
            {newTests.map((test) => (
              <ListedTest test={test} />
            ))}
            {unlisted > 0 && <li class="muted">and {unlisted} more</li>}
          </ul>
        </Fold>
      )}
      {checks.length === 0 && <p class="note warn">No check ran, so this work is unchecked.</p>}
      {checks.map((check) => (
        <Check check={check} isOpen={check.exit !== 0} />
      ))}
      {notes.map((note) => (
        <p class="muted small plain">{note}</p>
      ))}
    </>
  );
}

function ListedTest({ test: { name, status, path, line, failsOnBase } }: { test: NewTest }): VNode {
  const passed = failsOnBase ? "fails without the change" : "not shown to fail without it";
  return (
    <li class="line wrap">
      <span class="plain grow">{name}</span>
      {path !== null && <Place place={{ path, line }} />}
      <span class={`badge ${status === "passed" && failsOnBase ? "good" : "warn"}`}>
        {status === "passed" ? passed : status}
      </span>
    </li>
  );
}

function Place({ place }: { place: Target }): VNode {
  const { path, line } = place;
  return (
    <button type="button" class="place" onClick={() => goTo(place)}>
      {line ? `${path}:${line.number}` : path}
    </button>
  );
}

function Circumstances({ receipt }: { receipt: Receipt }): VNode {
  const waived = [...receipt.waived, ...receipt.waivedTests];
  return (
    <>
      {waived.length > 0 && <p class="note warn">Waived: {waived.join(", ")}</p>}
      {!receipt.sandboxed && (
        <p class="note warn">Some of the work or its checks ran outside the sandbox.</p>
      )}
    </>
  );
}

/** Newest first, and with `isOpen` that one's output is in sight. */
function Failures({ detail, isOpen }: { detail: TaskDetail; isOpen: boolean }): VNode | null {
  const doubts = detail.verdicts.filter(({ result }) => result !== "holds");
  const all = [...detail.failedChecks, ...doubts].sort((a, b) => b.seq - a.seq);
  if (all.length === 0) return null;
  const isEvidence = all.every((each) => each.kind === "check" && each.tree === "old-tests");
  const words = isEvidence
    ? "How the old tests fail"
    : `${counted(all.length, "failure")} on the way`;
  const title = <span class="grow muted">{words}</span>;
  return (
    <Fold key={isOpen} summary={title} open={isOpen}>
      <div class="stack inset">
        {all.map((each, at) =>
          each.kind === "check" ? (
            <Check key={each.seq} check={each} where={TREES[each.tree]} isOpen={at === 0} />
          ) : (
            <Ruling key={each.seq} {...each} />
          ),
        )}
      </div>
    </Fold>
  );
}

function Check({
  check,
  where,
  isOpen,
}: {
  check: CheckResult;
  where?: string;
  isOpen: boolean;
}): VNode {
  const { command, exit, ms, retries, output } = check;
  const facts = [where, `exit ${exit}`, retries > 0 && `on try ${retries + 1}`, shortDuration(ms)];
  const summary = (
    <>
      <Mark status={exit === 0 ? "done" : "failed"} word={exit === 0 ? "Passed" : "Failed"} />
      <code class="grow plain">{exactly(command)}</code>
      <span class="muted small">{facts.filter(Boolean).join(" · ")}</span>
    </>
  );
  return (
    <Fold summary={summary} open={isOpen}>
      <Output text={output || "It printed nothing."} hasFailed={exit !== 0} />
    </Fold>
  );
}

function Ruling({ result, reason }: Pick<Verdict, "result" | "reason">): VNode {
  return (
    <div>
      <p class="line strong">
        <Mark status={result === "holds" ? "done" : "failed"} />
        The reviewer’s verdict: {result}
      </p>
      <Markdown text={reason} />
    </div>
  );
}
