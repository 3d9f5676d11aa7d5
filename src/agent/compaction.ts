import { callsOf, type History, textOf } from "../model/history.ts";
import type { Model, ModelResult } from "../model/model.ts";
import { estimateTokens } from "../model/window.ts";
import { charge } from "../rules/attempts.ts";
import { describePlan } from "../rules/plan.ts";
import { type Agent, conversationId } from "../store/records/agent.ts";
import { agentOf } from "../store/records/task.ts";
import { clip, ends, paragraphs } from "../text.ts";
import { showsAttachments } from "./attachments.ts";
import { type Step, startConversation, transcriptOf } from "./conversation.ts";
import { afterFailure } from "./model-choice.ts";
import { amendmentsFor, section } from "./prompts/worker.ts";

const FULL_SHARE = 0.8;
const ASSUMED_CONTEXT_TOKENS = 128_000;
/** Code runs to about 3 characters a token, so the first fills half of a context. */
const CHARACTERS_A_TOKEN = { transcript: 1.5, unanswered: 1, result: 0.8 };
const LEAST_TRANSCRIPT_CHARACTERS = 4000;

const SYSTEM = `You are given the transcript of a coding agent whose context is full. Write the notes \
from which it will carry on, with only its brief beside them: what is done and in which files, what \
was learned, tried and decided, what it was told and has not yet dealt with, and what comes next. \
Keep exact names, paths, commands and errors. Reply with the notes alone.`;

/** What came after the last reply counts too, since some servers cut a long prompt in silence. */
export function mustCompact(agent: Agent, history: History, model: Model): boolean {
  if (agent.overflow !== null) return true;
  if (agent.contextTokens === 0 || model.contextTokens === undefined) return false;
  const news = history.slice(history.findLastIndex(({ role }) => role === "assistant") + 1);
  return agent.contextTokens + estimateTokens({ history: news }) > model.contextTokens * FULL_SHARE;
}

/** One result must not fill a small window, or the agent would lose it to each summary in turn. */
export function fitResult(text: string, { windowTokens = Infinity }: Agent): string {
  const most = Math.floor(windowTokens * CHARACTERS_A_TOKEN.result);
  if (text.length <= most) return text;
  return `${ends(text, most)}\n[The middle is left out, to fit your context. Ask for less at once.]`;
}

/** Starts a new conversation from the brief and a summary. A failed summary changes nothing. */
export async function compact(step: Step, model: Model): Promise<void> {
  const { lease, behaviour, conversation } = step;
  const { role } = behaviour;
  await lease.write((_, task) => {
    agentOf(task, role).attempt.activity = { kind: "compacting" };
  });
  const { clock } = lease.effects;
  const startedAt = clock.steadyNow();
  const result = await summarise(step, model);
  const ms = Math.round(clock.steadyNow() - startedAt);
  const firstId = conversationId(agentOf(lease.task, role), 1);
  const [first] = await lease.effects.store.read((reader) =>
    reader.entries(lease.run.id, firstId, 0, 1),
  );
  await lease.write(async (tx, task) => {
    const agent = agentOf(task, role);
    if ("failure" in result) {
      if (agent.overflow !== null) return afterFailure(tx, task, step, result.failure);
      // There is room for another step, after which this is tried again.
      agent.contextTokens = 0;
      return;
    }
    const brief = paragraphs(
      first?.role === "user" && first.text,
      section(
        "Your notes so far",
        `Your context filled up, so carry on from these.\n\n${textOf(result.reply)}`,
      ),
      role === "worker" && tx.run.tasks.total > 1 && (await describePlan(tx, task)),
      amendmentsFor(task, tx.instructions),
      section("What you were just told", clip(unanswered(step), roomFor("unanswered", model))),
    );
    await startConversation(tx, task, agent, {
      system: conversation.system,
      tools: conversation.tools,
      brief,
    });
    agent.attempt.compactions += 1;
    tx.log(task, { kind: "compacted", role, ms, model: model.name });
  });
}

/** Messages that the agent has not replied to go along word for word, in a plan tool's result too. */
function unanswered({ conversation: { history }, behaviour }: Step): string {
  const at = history.findLastIndex(({ role }) => role === "assistant");
  const reply = history[at];
  const calls = reply?.role === "assistant" ? callsOf(reply) : [];
  const stored = calls.filter((call) => behaviour.tools.some(({ name }) => name === call.name));
  const told = history.slice(at + 1).flatMap((entry) => {
    if (entry.role === "tool")
      return stored.some(({ id }) => id === entry.callId) ? entry.text : [];
    return entry.role === "user" && !showsAttachments(entry) ? entry.text : [];
  });
  return paragraphs(...told);
}

function roomFor(part: keyof typeof CHARACTERS_A_TOKEN, model: Model): number {
  return (model.contextTokens ?? ASSUMED_CONTEXT_TOKENS) * CHARACTERS_A_TOKEN[part];
}

/** The history goes as text, which can be cut to fit and holds no thinking signature. */
async function summarise(
  { lease, behaviour, conversation }: Step,
  model: Model,
): Promise<ModelResult> {
  for (let most = roomFor("transcript", model); ; ) {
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
    await lease.record((tx, task) => charge(tx, agentOf(task, behaviour.role), result.usage));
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
