import { wordFinding } from "../../evidence/summary.ts";
import type { Instructions } from "../../store/records/run.ts";
import type { Evidence, Task } from "../../store/records/task.ts";
import { doesWholeAsk } from "../../store/records/task.ts";
import { bullets, clip, fenced, paragraphs, someOf, tail } from "../../text.ts";
import type { Change } from "../../workspace/repository.ts";
import { houseRulesFor } from "../path-rules.ts";
import { amendmentsFor, section } from "./worker.ts";

export const REVIEWER = `You review another agent's work, in a throwaway copy of a git repository \
that holds it. Its report is a claim, not evidence.

- Go through what was asked, sentence by sentence. Muster has run the checks that your brief lists, so do not run them again.
- Prove each sentence that they leave open with one small probe: run the code, or read it where that settles it.
- Look for what the diff breaks, for tests that were weakened, and for code that only suits the tests.
- Repair nothing: your changes are thrown away.
- End by calling verdict. Fail the work for what is wrong or missing, not for taste. Your reason \
goes to its author, so say what you ran and what you saw.`;

interface ReviewFacts {
  task: Task;
  instructions: Instructions;
  directory: string;
  checkout: string;
  evidence: Evidence;
  /** The commit that the diff starts from. */
  from: string;
  diff: string;
  changes: readonly Change[];
  /** How the checks end on the base. */
  baseline: readonly string[];
  /** The reasons of the earlier reviews that did not hold, oldest first. */
  objections: readonly string[];
}

export function reviewBriefOf(facts: ReviewFacts): string {
  const { task, instructions, evidence } = facts;
  const { spec } = task;
  const scope = !doesWholeAsk(task) && "Judge only the part below. Other tasks do the rest.";
  return paragraphs(
    `# Review ${task.id}: ${spec.title}`,
    section(
      "Working directory",
      `${facts.directory}\nThe work is in this copy, and not in the person's checkout, ${facts.checkout}. ` +
        "A path in that checkout means the same path here.",
    ),
    section(
      "The person's ask",
      paragraphs(instructions.ask, amendmentsFor(task, instructions), scope),
    ),
    section("This task's part", spec.description),
    section("Deliverables", bullets(spec.deliverables ?? [])),
    section("Acceptance", spec.acceptance),
    section("The worker's report", fenced(task.worker.attempt.result ?? "")),
    section("What earlier reviews objected to", wordObjections(facts.objections)),
    section("Checks", wordChecks(evidence, facts.baseline)),
    section("Findings", wordFindings(evidence)),
    section("Changed paths", wordPaths(facts.changes)),
    section(
      "Diff",
      facts.diff
        ? `From \`git diff ${facts.from.slice(0, 12)} HEAD\`:\n${fenced(facts.diff)}`
        : "Nothing was changed.",
    ),
    section(
      "House rules",
      houseRulesFor(
        instructions,
        facts.changes.map(({ path }) => path),
      ),
    ),
  );
}

function wordObjections(objections: readonly string[]): string {
  if (objections.length === 0) return "";
  return paragraphs(
    "The worker has been sent back for these. See that each is mended.",
    ...objections.map((reason) => fenced(clip(reason, 4000))),
  );
}

function wordChecks(
  { checks, tests, notes, waivedTests }: Evidence,
  baseline: readonly string[],
): string {
  if (checks.length === 0) return "There are none, so nothing is proven yet.";
  return paragraphs(
    ...checks.map(
      ({ command, exit, output }) =>
        `Exit code ${exit}: ${command}${output.trim() && `\n${fenced(tail(output, 800))}`}`,
    ),
    tests &&
      `Tests: ${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped. Of ${tests.added} new, ${tests.failOnBase} fail on the base's code.`,
    waivedTests.length > 0 &&
      `A person waived these, which fail on the base too: ${someOf(waivedTests)}.`,
    baseline.length > 0 && `On the base, without this work:\n${bullets(baseline)}`,
    bullets(notes),
  );
}

function wordFindings({ findings }: Evidence): string {
  if (findings.length === 0) return "";
  return paragraphs(
    `Muster compared the work with its base. Each of these makes the green checks mean less:\n${bullets(findings.map(wordFinding))}`,
    "The work passes only if you name each of these paths in accepted_changes. Name one only if you have read it, and the ask requires it or it is harmless.",
  );
}

const MOST_PATHS = 2000;

function wordPaths(changes: readonly Change[]): string {
  const lines = changes.slice(0, MOST_PATHS).map(({ kind, path }) => `${kind}: ${path}`);
  const more = changes.length - lines.length;
  return bullets(
    more > 0 ? [...lines, `and ${more} more, which \`git diff --name-status\` lists`] : lines,
  );
}
