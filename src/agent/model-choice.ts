import { retryDelayMs } from "../model/failure.ts";
import type { Effort, Failure } from "../model/model.ts";
import type { AgentDefinition } from "../project/definitions.ts";
import { definitionOf } from "../project/definitions.ts";
import { endAttempt } from "../rules/attempts.ts";
import { anyLimitReached } from "../rules/backlog.ts";
import { type DecisionRequest, openDecision } from "../rules/decisions.ts";
import { park, parkAtLimit, withdrawDecision } from "../rules/waits.ts";
import { isOutside, outsideAgentOf } from "../settings/agent-names.ts";
import { settingsFor } from "../settings/tries.ts";
import type { Agent } from "../store/records/agent.ts";
import type { Role } from "../store/records/event.ts";
import type { Instructions } from "../store/records/run.ts";
import { agentOf, doesWholeAsk, type Task } from "../store/records/task.ts";
import type { Transaction } from "../store/transaction.ts";
import type { RoleBehaviour, Step } from "./conversation.ts";

interface ModelChoice {
  /** What the settings or the definition asked for, which is the subject of a `model` decision. */
  asked: string;
  /** Undefined until a person has picked one. */
  name: string | undefined;
}

export function definitionFor(task: Task, role: Role, instructions: Instructions): AgentDefinition {
  return definitionOf(
    instructions,
    role === "worker" ? task.agent : (instructions.settings.review_agent ?? ""),
  );
}

/** An outside agent picks its own model, so its name stands in for one. */
export function chooseModel(task: Task, role: Role, instructions: Instructions): ModelChoice {
  const settings = settingsFor(task, instructions.settings);
  const outside = outsideAgentOf(settings, role);
  if (outside !== undefined) return { asked: outside, name: outside };
  const { model, worker_model, review_model } = settings;
  const definition = definitionFor(task, role, instructions);
  const ofRole = role === "reviewer" ? review_model : doesWholeAsk(task) ? undefined : worker_model;
  const name = definition.model ?? ofRole ?? model;
  const isOpen = name === undefined || name === "pick";
  const asked = isOpen ? `the model of ${definition.name}` : name;
  return { asked, name: instructions.pickedModels[asked] ?? (isOpen ? undefined : name) };
}

/** The first that is set of: this message, this agent, its task, its role, the default. */
export function chooseEffort(
  task: Task,
  role: Role,
  instructions: Instructions,
): Effort | undefined {
  const isDelegated = role === "worker" && !doesWholeAsk(task);
  return (
    agentOf(task, role).attempt.effort ??
    definitionFor(task, role, instructions).effort ??
    (isDelegated ? (task.spec.effort ?? "low") : instructions.settings.effort)
  );
}

/** Rate limits and bills belong to an account, of which a run has one for each provider. */
function accountOf(model: string): string {
  return isOutside(model) ? model : (model.split("/", 1)[0] ?? model);
}

/** The model that the agent may call now. If there is none, its task is parked until there is. */
export async function modelOrPark(
  tx: Transaction,
  task: Task,
  role: Role,
): Promise<string | undefined> {
  const { asked, name } = chooseModel(task, role, tx.instructions);
  const reason = await anyLimitReached(tx);
  const pausedUntil = name === undefined ? 0 : (tx.run.pauses[accountOf(name)] ?? 0);
  if (reason !== undefined) await parkAtLimit(tx, task, reason);
  else if (name === undefined) {
    const text = `Pick ${asked}, for task ${task.id}. Answer with PROVIDER/NAME.`;
    const { model } = tx.settings;
    await block(tx, task, role, {
      kind: "model",
      subject: asked,
      text,
      options: model ? [model] : [],
    });
  } else if (pausedUntil > tx.now) pause(tx, task, name);
  else return name;
  return undefined;
}

/** What follows a model call that failed. Every wait is stored, so none holds a job slot. */
export async function afterFailure(
  tx: Transaction,
  task: Task,
  { behaviour, lease }: Step,
  failure: Failure,
): Promise<void> {
  const { role } = behaviour;
  const agent = agentOf(task, role);
  const { asked, name = asked } = chooseModel(task, role, tx.instructions);
  const waitMs = retryDelayMs(failure, countFailure(agent, failure), lease.effects.clock.random);
  if (waitMs !== undefined) {
    tx.log(task, { kind: "retry", text: failure.message, waitMs });
    if (failure.kind !== "rate-limit") {
      return park(tx, task, { on: "provider", reason: `another try at ${name}` }, tx.now + waitMs);
    }
    const account = accountOf(name);
    tx.run.pauses[account] = Math.max(tx.run.pauses[account] ?? 0, tx.now + waitMs);
    return pause(tx, task, name);
  }
  switch (failure.kind) {
    case "rate-limit":
    case "auth": {
      const then = agent.outside ? "answer retry" : "answer from a shell that has the key";
      const text = `${failure.message}\nPut that right, then ${then}.`;
      return block(tx, task, role, {
        kind: "auth",
        subject: accountOf(name),
        text,
        options: ["retry"],
      });
    }
    case "unknown-model": {
      const text = `${failure.message}\nAnswer with the model to use in place of ${name}, as PROVIDER/NAME.`;
      return block(tx, task, role, { kind: "model", subject: asked, text });
    }
    default:
      return failAttempt(tx, task, behaviour, "error", failure.message);
  }
}

/** Gives how many of its kind there have been since a call got through. */
function countFailure(agent: Agent, { kind }: Failure): number {
  const earlier = agent.failures === 0 ? 0 : (agent.rateLimits ?? 0);
  agent.failures += 1;
  agent.rateLimits = earlier + Number(kind === "rate-limit");
  return kind === "rate-limit" ? agent.rateLimits : agent.failures - agent.rateLimits;
}

/** For an agent that has got through to its model. */
export async function clearObstacles(tx: Transaction, agent: Agent): Promise<void> {
  agent.failures = 0;
  if (agent.blockedBy !== null) await withdrawDecision(tx, agent.blockedBy);
  agent.blockedBy = null;
}

export async function failAttempt(
  tx: Transaction,
  task: Task,
  behaviour: RoleBehaviour,
  outcome: "aborted" | "error",
  text: string,
): Promise<void> {
  await endAttempt(tx, task, agentOf(task, behaviour.role), { outcome, text });
  await behaviour.onFailure(tx, task, text);
}

function pause(tx: Transaction, task: Task, model: string): void {
  const account = accountOf(model);
  const reason = `the end of the ${account} rate limit`;
  park(tx, task, { on: "provider", reason }, tx.run.pauses[account]);
}

async function block(
  tx: Transaction,
  task: Task,
  role: Role,
  request: DecisionRequest,
): Promise<void> {
  const { id } = await openDecision(tx, task, request);
  const agent = agentOf(task, role);
  agent.blockedBy = id;
  agent.failures = 0;
  agent.attempt.activity = request.kind === "model" ? { kind: "picking-model" } : null;
  park(tx, task, { on: "decision", id });
}
