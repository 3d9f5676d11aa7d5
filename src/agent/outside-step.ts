import { lookingWhile } from "../engine/looking.ts";
import type { Failure } from "../model/model.ts";
import { outsideOf } from "../records/agent.ts";
import { isLive } from "../records/attempt.ts";
import { agentOf, type Task } from "../records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip } from "../text.ts";
import { afterFailure, clearObstacles } from "./obstacles.ts";
import { tellAnswer } from "./outside-permission.ts";
import { shellFor } from "./outside-shell.ts";
import { StoredTurn } from "./outside-turn.ts";
import { pushFiles } from "./pushed-files.ts";
import { readyToCall } from "./ready.ts";
import { serveTaskCommand } from "./task-command.ts";
import type { Turn } from "./turn.ts";

/** One step of an outside agent: tell it its messages, and let it take a whole turn. */
export async function stepOutside(turn: Turn): Promise<void> {
  const { lease, duties, conversation } = turn;
  const name = await duties.hearing(lease, async (tx, task, hear) =>
    (await tellAnswer(tx, task, turn)) ? readyToCall(tx, task, turn, hear) : undefined,
  );
  const outside = outsideOf(agentOf(lease.task, duties.role));
  if (name !== outside.name) return;
  const driver = await lease.engine.outsideAgent(name);
  const shell = await shellFor(driver, turn.place);
  serveTaskCommand(lease, duties);
  await lease.write((_, task) => {
    task.unsandboxed ||= !shell.sandboxed;
  });
  const stored = new StoredTurn(turn, shell);
  const ending = await lookingWhile(
    lease.engine,
    lease.run.id,
    () => stored.lookForNews(),
    () => driver.takeTurn(stored),
  ).finally(() => stored.finish());
  const recordFiles = await pushFiles(turn);
  await lease.write(async (tx, task) => {
    recordFiles(task);
    const agent = agentOf(task, duties.role);
    if (ending.kind === "report") {
      const { text } = ending;
      const usage = stored.unloggedUsage;
      agent.attempt.steps += 1;
      await clearObstacles(tx, agent);
      const parts = [{ type: "text" as const, text }];
      await tx.append(conversation, { role: "assistant", model: name, parts });
      Object.assign(outsideOf(agent), { told: conversation.history.length, answered: null });
      tx.log(task, { kind: "reply", role: duties.role, text: clip(text, 4000), usage });
    }
    await stored.tellRefusals(tx);
    if (ending.kind === "failure" && isLive(agent.attempt) && agent.call === null)
      await afterOutsideFailure(tx, task, turn, ending.failure);
  });
}

function afterOutsideFailure(
  tx: Transaction,
  task: Task,
  turn: Turn,
  failure: Failure,
): Promise<void> {
  if (failure.kind !== "overflow") return afterFailure(tx, task, turn, failure);
  outsideOf(agentOf(task, turn.duties.role)).id = null;
  return afterFailure(tx, task, turn, { ...failure, kind: "transient" });
}
