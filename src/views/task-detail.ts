import { addUsage, NO_USAGE } from "../model/usage.ts";
import { type Agent, attemptsOf, conversationId } from "../records/agent.ts";
import { outcomeOf } from "../records/attempt.ts";
import type { Terms } from "../records/run.ts";
import type { Task } from "../records/task.ts";
import type { Reader } from "../store/reader.ts";
import type { AgentView, TaskDetail } from "./board-views.ts";
import { taskView } from "./task-view.ts";

const NEWEST_FINDINGS = 50;

export async function taskDetail(reader: Reader, task: Task, terms: Terms): Promise<TaskDetail> {
  const [brief] = await reader.entries(task.run, conversationId(task.worker, 1), 0, 1);
  const newest = await reader.taskEvents(task, ["check", "verdict"], { limit: NEWEST_FINDINGS });
  const findings = newest.reverse();
  return {
    task: taskView(task),
    spec: task.parent === null ? { ...task.spec, description: terms.ask } : task.spec,
    brief: brief?.role === "user" ? brief.text : null,
    agents: [task.worker, ...task.reviewers].map(agentView),
    failedChecks: findings.filter((it) => it.kind === "check").filter(({ exit }) => exit !== 0),
    verdicts: findings.filter((it) => it.kind === "verdict"),
  };
}

function agentView(agent: Agent): AgentView {
  const attempts = attemptsOf(agent);
  return {
    id: agent.id,
    role: agent.role,
    program: agent.outside?.name ?? null,
    outcome: outcomeOf(agent.attempt),
    steps: attempts.reduce((sum, { steps }) => sum + steps, 0),
    usage: attempts.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
  };
}
