import { z } from "zod";
import { MusterError } from "../../errors.ts";
import { ruleText } from "../../project/house-rules.ts";
import { wordTasks } from "../../rules/approval.ts";
import { delegatorOf } from "../../rules/files.ts";
import { post } from "../../rules/inbox.ts";
import { ask, instruct } from "../../rules/messages.ts";
import { addChildren, faultInDelegation, taskSchema } from "../../rules/plan.ts";
import { close } from "../../rules/stages.ts";
import type { Task } from "../../store/records/task.ts";
import type { Transaction } from "../../store/transaction.ts";
import { firstLine } from "../../text.ts";
import type { StoredTool } from "../conversation.ts";
import { shareWork } from "../workspace.ts";
import { prose } from "./tool.ts";

const MAX_OPTIONS = 100;

const text = prose.refine((value) => value.trim() !== "", "is empty");

/** No task has this position, so a wait from it is over at once. */
const PAST_EVERY_TASK = 2 ** 31 - 1;

function tool<Input>(definition: StoredTool<Input>): StoredTool<Input> {
  return definition;
}

const delegate = tool({
  name: "delegate",
  description:
    "Give tasks to other agents, who work side by side in copies of your current files. Each one's " +
    "work is checked, then merged into yours. Returns when all have ended, or on a failure or a message.",
  input: z.object({
    tasks: z.array(taskSchema),
    background: z.boolean().optional().describe("Return at once"),
  }),
  describe: ({ tasks }) => firstLine(`delegate ${tasks.map(({ id }) => id).join(", ")}`, 200),
  plan: ({ tasks }) => wordTasks(tasks),
  async prepare(lease, { tasks }) {
    await lease.write((tx, task) => requireSound(tx, task, tasks));
    await shareWork(lease);
  },
  async apply(tx, task, { tasks, background }) {
    await requireSound(tx, task, tasks);
    const from = tx.run.tasks.total;
    tx.run.tasks.added += tasks.length;
    await addChildren(tx, task, tasks);
    if (!background) return { wait: { on: "children", from } };
    return {
      text: "Accepted. Each outcome will reach you as a message. To wait, reply with no call.",
    };
  },
});

async function requireSound(...args: Parameters<typeof faultInDelegation>): Promise<void> {
  const fault = await faultInDelegation(...args);
  if (fault !== undefined) throw new MusterError("refused", `No task was added. ${fault}`);
}

const collect = tool({
  name: "collect",
  description: "The state of your tasks, and outcomes that you have not heard.",
  input: z.object({ wait: z.boolean().optional().describe("Wait as delegate does") }),
  describe: () => "collect",
  apply: async (_tx, _task, { wait }) => ({
    wait: { on: "children", from: wait ? 0 : PAST_EVERY_TASK },
  }),
});

const send = tool({
  name: "send",
  description: 'Send "parent" an update, or steer, answer or resume one of your tasks.',
  input: z.object({ to: z.string(), text }),
  describe: ({ to, text }) => firstLine(`send ${to}: ${text}`, 200),
  async apply(tx, task, { to, text }) {
    const parent = await delegatorOf(tx, task);
    if (parent !== null && (to === "parent" || to === parent.id)) {
      await post(tx, parent, { kind: "update", from: task.id, text });
    } else await instruct(tx, await childOf(tx, task, to), { kind: "parent", text });
    return { text: "Sent." };
  },
});

const stop = tool({
  name: "stop",
  description: "Stop one of your tasks. Its work is kept, and does not land.",
  input: z.object({ task: z.string() }),
  describe: ({ task }) => firstLine(`stop ${task}`),
  async apply(tx, task, input) {
    const child = await childOf(tx, task, input.task);
    if (child.stage.kind === "ended") return { text: `Task ${child.id} had already ended.` };
    await close(tx, child, { status: "stopped", text: "Its parent stopped it." });
    return { text: `Stopping ${child.id}.` };
  },
});

async function childOf(tx: Transaction, task: Task, id: string): Promise<Task> {
  const child = await tx.maybeTask(id);
  if (child?.parent === task.id) return child;
  throw new MusterError(
    "refused",
    `You have delegated no task ${JSON.stringify(id)}. collect lists yours.`,
  );
}

const askTool = tool({
  name: "ask",
  description:
    "Ask, and wait for the answer. Only for what you cannot find out or safely assume. The facilitator " +
    "(default) is the engineer; the product-thinker knows what should be built, reads no code, and sees only your question.",
  input: z.object({
    question: text,
    to: z.enum(["parent", "facilitator", "product-thinker"]).optional(),
    options: z
      .array(text)
      .refine(({ length }) => length <= MAX_OPTIONS, `has over ${MAX_OPTIONS} items`)
      .optional(),
    recommended: prose.optional(),
  }),
  describe: ({ question }) => firstLine(`ask: ${question}`, 200),
  async apply(tx, task, { question, to = "facilitator", options = [], recommended }) {
    if (task.worker.attempt.question !== null) {
      throw new MusterError(
        "refused",
        "Your last question is still open. Reply with no call to wait for it.",
      );
    }
    await ask(tx, task, { to, text: question, options, recommended: recommended ?? null });
    return { wait: { on: "answer" } };
  },
});

const remember = tool({
  name: "remember",
  description:
    "Propose a house rule for later runs, when a person corrects you in a way that will hold.",
  input: z.object({ text: ruleText }),
  describe: ({ text }) => firstLine(`remember: ${text}`, 200),
  async apply(tx, task, { text }) {
    const { checkout, id: run } = tx.run;
    if ((await tx.rules(checkout)).some((rule) => rule.text === text))
      return { text: "That is known already." };
    const { id } = await tx.addRule({ checkout, text, accepted: false, from: `${run}/${task.id}` });
    tx.log(task, {
      kind: "notice",
      text: `Proposed a rule: ${text} (\`muster rules accept ${id}\`)`,
    });
    return { text: "Proposed. It binds later runs if a person accepts it." };
  },
});

const giveUp = tool({
  name: "give_up",
  description: "End the task as failed, if it cannot be done honestly. Your work is kept.",
  input: z.object({ reason: text }),
  describe: ({ reason }) => firstLine(`give up: ${reason}`, 200),
  async apply(tx, task, { reason }) {
    await close(tx, task, { status: "failed", text: `The worker gave up: ${reason}` });
    return { text: "The task has ended as failed." };
  },
});

export const PLAN_TOOLS: readonly StoredTool[] = [
  delegate,
  collect,
  send,
  stop,
  askTool,
  remember,
  giveUp,
];
