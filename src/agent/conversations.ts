import type { ToolSpec } from "../model/history.ts";
import { type Agent, conversationId, newOutside } from "../records/agent.ts";
import { outsideAgentOf } from "../settings/agent-names.ts";
import type { Transaction } from "../store/transaction.ts";

export interface Opening {
  system: string;
  tools: ToolSpec[];
  brief: string;
}

/** The system prompt and the tools are stored with it, and never change. */
export async function startConversation(
  tx: Transaction,
  agent: Agent,
  opening: Opening,
): Promise<void> {
  agent.conversations += 1;
  agent.contextTokens = 0;
  agent.overflow = null;
  const name = outsideAgentOf(tx.terms.settings, agent.role);
  agent.outside = name === undefined ? undefined : newOutside(name);
  const conversation = await tx.addConversation({ id: conversationId(agent), ...opening });
  await tx.append(conversation, { role: "user", text: opening.brief });
}
