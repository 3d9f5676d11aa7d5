import { callsOf, type History, type ToolCall } from "../model/history.ts";

export type Due =
  | { kind: "settle"; call: ToolCall; cutOff: boolean }
  | { kind: "call-model" }
  | { kind: "nothing" };

/** What an agent owes next, read from the end of its history alone. */
export function whatIsDue(history: History): Due {
  const at = history.findLastIndex((entry) => entry.role !== "tool");
  const reply = history[at];
  if (reply?.role !== "assistant") return { kind: "call-model" };
  const answered = history.length - 1 - at;
  const call = callsOf(reply)[answered];
  if (call !== undefined) return { kind: "settle", call, cutOff: reply.cutOff ?? false };
  return answered === 0 ? { kind: "nothing" } : { kind: "call-model" };
}
