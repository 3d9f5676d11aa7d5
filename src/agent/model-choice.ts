import type { Effort } from "../model/model.ts";
import { definitionOf } from "../plan/definitions.ts";
import type { Role } from "../records/event.ts";
import type { AgentDefinition, Terms } from "../records/run.ts";
import { agentOf, type Task } from "../records/task.ts";
import { isOutside, outsideAgentOf } from "../settings/agent-names.ts";

export interface ModelChoice {
  /** What the settings or the definition asked for, which is the subject of a `model` decision. */
  asked: string;
  /** Undefined until a person has picked one. */
  name: string | undefined;
}

export function definitionFor(task: Task, role: Role, terms: Terms): AgentDefinition {
  return definitionOf(terms, role === "worker" ? task.agent : (terms.settings.review_agent ?? ""));
}

/** An outside agent picks its own model, so its name stands in for one. */
export function chooseModel(task: Task, role: Role, terms: Terms): ModelChoice {
  const outside = outsideAgentOf(terms.settings, role);
  if (outside !== undefined) return { asked: outside, name: outside };
  const { model, worker_model, review_model } = terms.settings;
  const definition = definitionFor(task, role, terms);
  const ofRole =
    role === "reviewer" ? review_model : task.parent === null ? undefined : worker_model;
  const name = definition.model ?? ofRole ?? model;
  const isOpen = name === undefined || name === "pick";
  const asked = isOpen ? `the model of ${definition.name}` : name;
  return { asked, name: terms.pickedModels[asked] ?? (isOpen ? undefined : name) };
}

/** The first that is set of: this message, this agent, its task, its role, the default. */
export function chooseEffort(task: Task, role: Role, terms: Terms): Effort | undefined {
  const isDelegated = role === "worker" && task.parent !== null;
  return (
    agentOf(task, role).attempt.effort ??
    definitionFor(task, role, terms).effort ??
    (isDelegated ? (task.spec.effort ?? "low") : terms.settings.effort)
  );
}

/** Rate limits and bills belong to an account, of which a run has one for each provider. */
export function accountOf(model: string): string {
  return isOutside(model) ? model : (model.split("/", 1)[0] ?? model);
}
