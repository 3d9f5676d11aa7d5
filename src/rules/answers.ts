import { MusterError } from "../errors.ts";
import { parseModelName } from "../model/providers.ts";
import type { Decision } from "../store/records/decision.ts";
import { originsOf } from "../store/records/origins.ts";
import { ROOT, type Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { paragraphs } from "../text.ts";
import { answerPlan } from "./approval.ts";
import { closeDecision, requirePermission, splitAnswer } from "./decisions.ts";
import { amend, answerQuestion, instruct } from "./messages.ts";
import { answerAboutPullRequest } from "./pull-request.ts";
import { answerSetup } from "./setup.ts";
import { wakeThoseWaitingOn } from "./waits.ts";

/** Starts the subject of a decision on findings. That of another `check` one is a command. */
export const FINDINGS_OF = "# changed tests of ";

/**
 * Takes a person's answer, once, and sets going whatever waited for it. `note` is what they wrote
 * beside an option. It is part of the answer where that may have words, and else a message.
 */
export async function answerDecision(
  tx: Transaction,
  id: string,
  given: string,
  note?: string,
): Promise<Decision> {
  const asked = (await tx.findDecision(id)) as Decision;
  const whole = note === undefined ? given : withNote(asked, given, note);
  const decision = await closeDecision(tx, id, whole ?? given);
  if (decision === undefined) throw closedError(asked);
  await apply(tx, decision, whole ?? given);
  await wakeThoseWaitingOn(tx, id);
  if (whole === undefined && note !== undefined)
    await instruct(tx, await tx.task(decision.task ?? ROOT), { kind: "person", text: note });
  return decision;
}

/** Undefined for an answer that must stand alone, such as `allow`. */
function withNote({ kind }: Decision, option: string, note: string): string | undefined {
  if (kind === "question") return paragraphs(option, note);
  return /^(deny|reject|leave)$/i.test(option) ? `${option}: ${note}` : undefined;
}

/** It never repeats the other answer, which may not be for this person's eyes. */
export function closedError({ id, answer }: Decision): MusterError {
  const cause = answer === null ? "It no longer needs one" : "It had been answered already";
  return new MusterError(
    "input",
    `Decision ${id} is closed, so this answer did not count. ${cause}.`,
  );
}

async function apply(tx: Transaction, decision: Decision, text: string): Promise<void> {
  if (decision.task === null) return;
  const task = await tx.task(decision.task);
  switch (decision.kind) {
    case "question":
      await amend(tx, task, `Asked: ${decision.text}\nAnswered: ${text}`);
      return answerQuestion(tx, task, text);
    case "permission":
      return void requirePermission(text);
    case "plan":
      return answerPlan(tx, task, text);
    case "model":
      parseModelName(text);
      return tx.changeInstructions({
        pickedModels: { ...tx.instructions.pickedModels, [decision.subject]: text },
      });
    case "check":
      if (decision.subject.startsWith(FINDINGS_OF)) return void requirePermission(text);
      return ruleOnRedCheck(tx, task, decision.subject, text);
    case "pull-request":
      return answerAboutPullRequest(tx, task, text);
    case "setup":
      return answerSetup(tx, text);
    default:
      return;
  }
}

/** What a person's answer does to a check that fails without the work too. */
async function ruleOnRedCheck(
  tx: Transaction,
  task: Task,
  command: string,
  answer: string,
): Promise<void> {
  const { word, rest } = splitAnswer(answer);
  const { settings, mustPass, waived } = tx.instructions;
  const checks = settings.check ?? [];
  const red = (task.stage.kind === "check" && task.stage.red) || [];
  if (word === "fix") {
    // Several tries may wait for this one answer.
    for (const each of await tx.waitingOn("decision"))
      if (each.decision === task.decision) each.fixes = 0;
    return tx.changeInstructions({ mustPass: [...mustPass, command] });
  }
  await countCheckChange(tx);
  if (word === "waive" && red.length > 0) return waiveTests(tx, red);
  if (word === "waive") {
    await rememberCheck(tx, command, "");
    const check = checks.filter((each) => each !== command);
    return tx.changeInstructions({
      settings: { ...settings, check },
      waived: [...waived, command],
    });
  }
  if (word === "replace" && rest !== "") {
    await rememberCheck(tx, command, rest);
    const check = checks.map((each) => (each === command ? rest : each));
    return tx.changeInstructions({
      settings: { ...settings, check },
      mustPass: [...mustPass, rest],
    });
  }
  throw new MusterError("input", "This decision takes fix, waive, or replace and a command.");
}

/** So that the worker of `root` is told what the checks now are. */
export function countCheckChange(tx: Transaction): Promise<void> {
  return tx.changeInstructions({ checkChanges: (tx.instructions.checkChanges ?? 0) + 1 });
}

/** Later runs infer the same check, so they take the answer. One that a person gave is theirs to change. */
async function rememberCheck(tx: Transaction, command: string, replacement: string): Promise<void> {
  const checkout = await tx.findCheckout(tx.run.checkout);
  const origins = originsOf(tx.instructions);
  const origin = origins.checks.find((each) => each.command === command);
  if (checkout === undefined || origin === undefined || origin.kind === "given") return;
  const earlier = checkout.checks ?? [];
  const checks =
    origin.kind === "remembered"
      ? earlier.map((each) => (each.replacement === command ? { ...each, replacement } : each))
      : [...earlier.filter((each) => each.command !== command), { command, replacement }];
  await tx.saveCheckout({ ...checkout, checks });
  origins.checks.push({ command: replacement, kind: "remembered" });
  await tx.changeInstructions({ origins });
}

async function waiveTests(tx: Transaction, labels: readonly string[]): Promise<void> {
  const withMore = (known: readonly string[] = []): string[] => [...new Set([...known, ...labels])];
  await tx.changeInstructions({ waivedTests: withMore(tx.instructions.waivedTests) });
  const checkout = await tx.findCheckout(tx.run.checkout);
  if (checkout) await tx.saveCheckout({ ...checkout, waivedTests: withMore(checkout.waivedTests) });
}
