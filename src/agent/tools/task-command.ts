import { parseArgs } from "node:util";
import type { Lease } from "../../effects.ts";
import { refuse } from "../../errors.ts";
import type { ToolResult } from "../../model/history.ts";
import { planIsOwed, proposePlan } from "../../rules/approval.ts";
import { describePlan } from "../../rules/plan.ts";
import type { TaskCommand } from "../../shell/channel.ts";
import type { Agent } from "../../store/records/agent.ts";
import { isLive } from "../../store/records/agent.ts";
import { agentOf, type Task } from "../../store/records/task.ts";
import type { Transaction } from "../../store/transaction.ts";
import { paragraphs } from "../../text.ts";
import type { RoleBehaviour, StoredTool } from "../conversation.ts";
import { ownerOf } from "../workspace.ts";
import { parseInput } from "./arguments.ts";
import { specOf } from "./tool.ts";

const HOW_TO_WAIT = "reach you as a message. To wait, end your turn with a short reply.";
const PROPOSED =
  "No task was added yet: a person must allow this plan, and their answer will reach you as a " +
  "message. If they allow it, delegate again.";

type Schema = { type?: string; items?: Schema; properties?: Record<string, Schema> };

/** Offers the agent's stored tools as `muster task <tool>`, for as long as the lease lasts. */
export function serveTaskCommand(
  lease: Lease,
  behaviour: Pick<RoleBehaviour, "role" | "tools">,
): void {
  lease.effects.channel.serve(ownerOf(lease), lease.signal, (command) =>
    answer(lease, behaviour, command),
  );
}

async function answer(
  lease: Lease,
  { role, tools }: Pick<RoleBehaviour, "role" | "tools">,
  { args: [name = "--help", ...given], stdin }: TaskCommand,
): Promise<ToolResult> {
  const words = given.flatMap((word) =>
    word.startsWith("--key=") ? ["--key", word.slice("--key=".length)] : word,
  );
  const at = role === "reviewer" ? words.indexOf("--key") : -1;
  const [key, flags] = at < 0 ? [undefined, given] : [words[at + 1], words.toSpliced(at, 2)];
  const tool = tools.find((each) => each.name === name);
  if (tool === undefined)
    return { text: usage(tools), isError: !["--help", "-h", "help"].includes(name) };
  if (flags.includes("--help")) return { text: usage([tool]) };
  const parsed = parseInput(tool, flags.length > 0 ? jsonOfFlags(tool, flags) : stdin);
  if ("error" in parsed) return { text: parsed.error, isError: true };
  const requireAtWork = (task: Task): void => {
    if (!isLive(agentOf(task, role).attempt)) refuse("Your attempt has ended.");
    if (!speaksFor(agentOf(task, role), key))
      refuse("A verdict needs the --key that your instructions give. Nothing was recorded.");
  };
  requireAtWork(lease.task);
  await tool.prepare?.(lease, parsed.input);
  return lease.write((tx, task) => {
    requireAtWork(task);
    return applyWithoutWaiting(tx, task, tool, parsed.input);
  });
}

/**
 * Whether a command is the agent's own, and not one that code under review has started. A person's
 * own ACP program may be a script that reads no prompt. It is believed while it reports no other call.
 */
function speaksFor({ outside, attempt }: Agent, key: string | undefined): boolean {
  if (outside?.verdictKey === undefined || key === outside.verdictKey) return true;
  const isGivingVerdict =
    attempt.activity?.kind === "tool" && /^muster task verdict\b/.test(attempt.activity.text);
  return outside.name.startsWith("acp:") && (attempt.toolCalls === 0 || isGivingVerdict);
}

/** What a command prints cannot commit with the history, so messages stay in the inbox. */
async function applyWithoutWaiting(
  tx: Transaction,
  task: Task,
  tool: StoredTool,
  input: unknown,
): Promise<ToolResult> {
  if (tool.plan !== undefined && planIsOwed(tx.instructions)) {
    await proposePlan(tx, tool.plan(input));
    return { text: PROPOSED };
  }
  const result = await tool.apply(tx, task, input);
  if (!("wait" in result)) return result;
  if (result.wait.on === "answer") return { text: `Asked. The answer will ${HOW_TO_WAIT}` };
  return { text: paragraphs(await describePlan(tx, task), `Each outcome will ${HOW_TO_WAIT}`) };
}

function usage(tools: readonly StoredTool[]): string {
  return paragraphs(
    "Usage: muster task TOOL, with its arguments as JSON on stdin, or as --name value. It never waits.",
    ...tools
      .map(specOf)
      .map(({ name, description, input }) => `${name}: ${description}\n${JSON.stringify(input)}`),
  );
}

/** A list of texts repeats its flag, and any other list is JSON. */
function jsonOfFlags(tool: StoredTool, args: string[]): string {
  const fields = Object.entries((specOf(tool).input as Schema).properties ?? {});
  const flagOf = (field: string): string => field.replaceAll("_", "-");
  const options = Object.fromEntries(
    fields.map(([field, { type, items }]) => [
      flagOf(field),
      { type: type === "boolean" ? type : "string", multiple: items?.type === "string" } as const,
    ]),
  );
  const { values } = parseArgs({ args, options });
  const entries = fields.map(([field, { items }]) => {
    const value = values[flagOf(field)];
    return [
      field,
      items?.type === "object" && typeof value === "string" ? JSON.parse(value) : value,
    ];
  });
  return JSON.stringify(Object.fromEntries(entries));
}
