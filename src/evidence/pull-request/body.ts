// A pull request's title and body. The body has the worker's account, and below it Muster's receipt.
import { createHash } from "node:crypto";
import type { PullRequest } from "../../forge/forge.ts";
import { asTyped } from "../../project/skills/expand.ts";
import type { Instructions, Run } from "../../store/records/run.ts";
import { amendmentsOf, standingTaskId } from "../../store/records/run.ts";
import type { Task } from "../../store/records/task.ts";
import { endingOf } from "../../store/records/task.ts";
import { clip, paragraphs } from "../../text.ts";
import { receiptLines } from "../receipt.ts";
import { filledForm, fills } from "./form.ts";
import { inertBlock, inertMarkdown, inertText } from "./inert.ts";
import { receiptInShort } from "./status.ts";

/** GitHub refuses more than 65,536 characters. GitLab and Gitea take more. */
const MOST_CHARACTERS = 65_000;
const CHARACTERS = { report: 16_000, ask: 8000, receipts: 32_000 };

const ACCOUNT = /<!-- muster account (\w+) -->([\s\S]*?)<!-- muster account ends -->/;
const RECEIPT = /<!-- muster receipt -->[\s\S]*?<!-- muster receipt ends -->/;
/** All that the first release wrote, which had no marks. */
const UNMARKED = /^(?:\*\*.*\*\*\s+)?## Ask\r?\n`{3}[\s\S]*^Made by Muster, in run `\w+`\./m;

interface Facts {
  run: Run;
  instructions: Instructions;
  /** `root` first. */
  tasks: readonly Task[];
  isDraft: boolean;
}

export function pullRequestTitle({ title }: Run): string {
  return inertText(title);
}

/** With `open`, it is that one's body brought up to date, with all that people wrote in it kept. */
export function pullRequestBody(
  run: Run,
  instructions: Instructions,
  tasks: readonly Task[],
  isDraft: boolean,
  open?: Pick<PullRequest, "body" | "isDraft">,
): string {
  const facts = { run, instructions, tasks, isDraft };
  const bodyAt = (share: number): string => {
    const [account, receipt] = [accountOf(facts, share), receiptOf(facts, share)];
    if (open === undefined || open.body.trim() === "") return paragraphs(account, receipt);
    if (!RECEIPT.test(open.body)) {
      return UNMARKED.test(open.body)
        ? open.body.replace(UNMARKED, () => paragraphs(account, receipt))
        : paragraphs(open.body, receipt);
    }
    const body = open.body.replace(RECEIPT, () => receipt);
    return isAccountStale(facts, open) ? body.replace(ACCOUNT, () => account) : body;
  };
  for (const share of [1, 1 / 2, 1 / 8, 0]) {
    const body = bodyAt(share);
    if (body.length <= MOST_CHARACTERS) return body;
  }
  return open?.body ?? receiptOf(facts, 0);
}

/** A round's report answers that round alone, and one that skips the template would empty it. */
function isAccountStale(facts: Facts, open: Pick<PullRequest, "body" | "isDraft">): boolean {
  const [, digest, text = ""] = ACCOUNT.exec(open.body) ?? [];
  const isEdited = digest !== digestOf(text);
  if (isEdited || facts.isDraft || (facts.run.pullRequest?.rounds ?? 0) > 0) return false;
  const { template } = facts.instructions;
  return template === undefined || open.isDraft || fills(reportOf(facts), template);
}

function accountOf(facts: Facts, share: number): string {
  const { run, instructions, isDraft } = facts;
  const report = isDraft ? "" : clip(reportOf(facts), CHARACTERS.report * share);
  const text = paragraphs(
    run.issue && `Closes #${run.issue.number}`,
    instructions.template ? filledForm(report, instructions.template) : inertMarkdown(report),
  );
  return paragraphs(
    `<!-- muster account ${digestOf(text)} -->`,
    text,
    "<!-- muster account ends -->",
  );
}

/** An editor changes line ends. On GitLab a quick action is run and taken out, or else indented. */
function digestOf(account: string): string {
  const words = account.replace(/^ ?\/[a-z_]+(?: .*)?$/gm, "").replace(/\s+/g, " ");
  return createHash("sha256").update(words.trim()).digest("hex").slice(0, 12);
}

function receiptOf(facts: Facts, share: number): string {
  const { run, tasks, isDraft } = facts;
  const receipt = tasks[0]?.receipt;
  const standing = { try: tasks.find(({ id }) => id === standingTaskId(run))?.try };
  const receipts = tasks.filter((task) => task.try === standing.try).map(wordReceipt);
  const folded = (title: string, text: string, most: number): string =>
    text &&
    `<details><summary>${title}</summary>\n\n${inertBlock(clip(text, most * share))}\n\n</details>`;
  return paragraphs(
    "<!-- muster receipt -->",
    "## Muster's receipt",
    isDraft && "**This run did not finish. Taken as a whole, its work has not passed the checks.**",
    isDraft && reportOf(facts) && inertBlock(clip(reportOf(facts), 2000 * share)),
    !isDraft && receipt && `**${receiptInShort(receipt)}.**`,
    folded("What was checked", paragraphs(...receipts), CHARACTERS.receipts),
    folded("What was asked", askOf(facts, standing), CHARACTERS.ask),
    `<sub>Made by Muster, in run \`${run.id}\`. Above the receipt is its agent's own account.</sub>`,
    "<!-- muster receipt ends -->",
  );
}

function reportOf({ tasks: [root] }: Facts): string {
  return (root && (endingOf(root)?.text ?? root.worker.attempt.result)) ?? "";
}

/** An issue is linked and not repeated, and a command's own text may be private. */
function askOf({ run, instructions }: Facts, standing: Pick<Task, "try">): string {
  const amendments = amendmentsOf(instructions, standing).map(({ text }) => text);
  return paragraphs(...[run.issue ? "" : instructions.ask, ...amendments].map(asTyped));
}

function wordReceipt({ id, spec, receipt }: Task): string {
  const lines =
    receipt === null
      ? ["not landed"]
      : [
          ...receiptLines(receipt).map((line) => line.join(": ")),
          ...receipt.notes.map((note) => `Note: ${note}`),
        ];
  return [`${id}: ${spec.title}`, ...lines].map((line) => line.replaceAll("\n", " ")).join("\n  ");
}
