import { type History, textOf } from "../model/history.ts";
import type { Model, ModelResult } from "../model/model.ts";
import { charge } from "../plan/attempts.ts";
import { amendmentsFor, section } from "../plan/brief.ts";
import { describePlan } from "../plan/plan-state.ts";
import { type Agent, conversationId } from "../records/agent.ts";
import { agentOf } from "../records/task.ts";
import { clip, paragraphs } from "../text.ts";
import { startConversation } from "./conversations.ts";
import { afterFailure } from "./obstacles.ts";
import { transcriptOf } from "./transcript.ts";
import type { Turn } from "./turn.ts";

const FULL_SHARE = 0.8;
const ASSUMED_CONTEXT_TOKENS = 128_000;
const MAX_UNANSWERED_CHARACTERS = 60_000;
const LEAST_TRANSCRIPT_CHARACTERS = 4000;

const SYSTEM = `You are given the transcript of a coding agent whose context is full. Write the notes \
from which it will carry on, with only its brief beside them: what is done and in which files, what \
was learned, tried and decided, what it was told and has not yet dealt with, and what comes next. \
Keep exact names, paths, commands and errors. Reply with the notes alone.`;

export function mustCompact(agent: Agent, model: Model): boolean {
  return (
    agent.overflow !== null || agent.contextTokens > (model.contextTokens ?? Infinity) * FULL_SHARE
  );
}

/** Starts a new conversation from the brief and a summary. A failed summary changes nothing. */
export async function compact(turn: Turn, model: Model): Promise<void> {
  const { lease, duties, conversation } = turn;
  const { role } = duties;
  await lease.write((_, task) => {
    agentOf(task, role).attempt.activity = { kind: "compacting" };
  });
  const result = await summarise(turn, model);
  const firstId = conversationId(agentOf(lease.task, role), 1);
  const first = await lease.engine.store.read((reader) =>
    reader.conversation(lease.run.id, firstId),
  );
  await lease.write(async (tx, task) => {
    const agent = agentOf(task, role);
    if ("failure" in result) {
      if (agent.overflow !== null) return afterFailure(tx, task, turn, result.failure);
      // There is room for another step, after which this is tried again.
      agent.contextTokens = 0;
      return;
    }
    const brief = paragraphs(
      first.history[0]?.role === "user" && first.history[0].text,
      section(
        "Your notes so far",
        `Your context filled up, so carry on from these.\n\n${textOf(result.reply)}`,
      ),
      role === "worker" && tx.run.tasks.total > 1 && (await describePlan(tx, task)),
      amendmentsFor(task, tx.terms),
      section("What you were just told", unanswered(conversation.history)),
    );
    await startConversation(tx, agent, {
      system: conversation.system,
      tools: conversation.tools,
      brief,
    });
    agent.attempt.compactions += 1;
    tx.log(task, { kind: "compacted", role });
  });
}

/** What the agent has not replied to yet goes along word for word. */
function unanswered(history: History): string {
  const since = history.slice(history.findLastIndex(({ role }) => role === "assistant") + 1);
  const told = since.flatMap((entry) => (entry.role === "user" ? [entry.text] : []));
  return clip(paragraphs(...told), MAX_UNANSWERED_CHARACTERS);
}

/** The history goes as text, which can be cut to fit and holds no thinking signature. */
async function summarise(
  { lease, duties, conversation }: Turn,
  model: Model,
): Promise<ModelResult> {
  // Code runs to about 3 characters a token, so this fills half of the context.
  for (let most = (model.contextTokens ?? ASSUMED_CONTEXT_TOKENS) * 1.5; ; ) {
    const transcript = transcriptOf(conversation.history, most);
    const result = await model.call({
      conversation: `${lease.run.id}.${conversation.id}.summary`,
      system: SYSTEM,
      tools: [],
      history: [
        { role: "user", text: `# Summary ${lease.task.id}: the transcript\n\n${transcript}` },
      ],
      signal: lease.signal,
    });
    await lease.record((tx, task) => charge(tx, agentOf(task, duties.role), result.usage));
    if ("reply" in result) {
      if (textOf(result.reply) !== "") return result;
      return {
        usage: result.usage,
        failure: { kind: "transient", message: "The summary was empty." },
      };
    }
    most = transcript.length / 2;
    if (result.failure.kind !== "overflow" || most < LEAST_TRANSCRIPT_CHARACTERS) return result;
  }
}
