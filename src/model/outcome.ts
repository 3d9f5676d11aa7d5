import type { Draft, Ending } from "./draft.ts";
import { failureOf } from "./failure.ts";
import { callsOf, type Reply, textOf } from "./history.ts";
import type { Failure } from "./model.ts";
import type { Recipient } from "./prompt.ts";

export type Outcome = { reply: Reply } | { failure: Failure };

const transient = (message: string): Outcome => ({ failure: { kind: "transient", message } });

/** Whether a stream that is over gave a reply that may be kept. */
export function outcomeOf(draft: Draft, from: Recipient): Outcome {
  const { ending, errors, parts } = draft;
  if (errors.length > 0) return { failure: failureOf(errors[0], Date.now()) };
  if (!ending || !isFinished(ending, from)) {
    const reason = ending?.finishReason.raw;
    return transient(`The reply ended before it was complete${reason ? ` (${reason})` : ""}.`);
  }
  const { unified, raw } = ending.finishReason;
  if (raw === "model_context_window_exceeded") {
    return { failure: { kind: "overflow", message: "The reply filled the context window." } };
  }
  const reply: Reply = {
    role: "assistant",
    model: from.name,
    parts: from.dialect.complete?.(parts, ending.providerMetadata ?? {}) ?? parts,
  };
  if (unified === "content-filter") {
    const message = `The model or its provider refused to answer: ${refusalOf(ending, reply)}`;
    return { failure: { kind: "fatal", message } };
  }
  // Thinking can use up the whole limit, and the same request would use it up again.
  if (unified === "length" && parts.length > 0) return { reply: { ...reply, cutOff: true } };
  const isEmpty = textOf(reply) === "" && callsOf(reply).length === 0;
  return isEmpty ? transient("The reply was empty.") : { reply };
}

function isFinished({ finishReason: { unified, raw } }: Ending, from: Recipient): boolean {
  if (unified === "error" || unified === "interrupted") return false;
  // The second is how DeepSeek says that it gave up midway.
  if (raw === "pause_turn" || raw === "insufficient_system_resource") return false;
  return raw !== undefined || !(unified === "other" || from.dialect.needsStatedEnding);
}

function refusalOf({ finishReason, providerMetadata }: Ending, reply: Reply): string {
  const details = providerMetadata?.anthropic?.stopDetails as Record<string, string> | undefined;
  const reasons = [finishReason.raw, details?.category, details?.explanation ?? textOf(reply)];
  return reasons.filter(Boolean).join(", ") || "it gave no reason";
}
