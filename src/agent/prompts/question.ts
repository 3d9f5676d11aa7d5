// What differs for the worker of a question, whose work is an answer and not a change.

import { z } from "zod";
import type { ToolDefinition } from "../../effects.ts";
import type { Instructions } from "../../store/records/run.ts";
import { paragraphs } from "../../text.ts";

export const ANSWERER = `You answer a question about the code of a git repository, from a private copy \
of it. Nobody is watching, so carry it through to an answer.

- Read the code before you say what it does, and run it where reading leaves doubt. Say what you \
could not find out.
- Change nothing: the copy is thrown away. If you are asked for a change, describe it.
- A reply with no tool call is your answer, and is shown as it stands. Write readable Markdown: \
the answer first, then what supports it, and no more than the question needs.
- Point to code by its path in the repository and its line, as in \`src/date.ts:42\`.`;

export const DELEGATING_PARTS = `Answer it yourself unless it has large parts that can be looked \
into side by side: each task costs a new agent, who only reads and knows only what you write.`;

/** These tools as a question's worker is told of them. They run as the usual ones do. */
export const QUESTION_TOOLS: readonly ToolDefinition[] = [
  {
    name: "delegate",
    description:
      "Give parts of the question to other agents, who read side by side. Returns their answers " +
      "when all have ended, or on a failure or a message.",
    input: z.object({
      tasks: z.array(
        z.object({
          id: z.string(),
          title: z.string(),
          description: z.string(),
          after: z.array(z.string()).optional().describe("Tasks whose answers it needs"),
          agent: z.string().optional(),
        }),
      ),
      background: z.boolean().optional().describe("Return at once"),
    }),
  },
  { name: "stop", description: "Stop one of your tasks.", input: z.object({ task: z.string() }) },
  {
    name: "give_up",
    description: "End as failed, if you can give no honest answer at all.",
    input: z.object({ reason: z.string() }),
  },
];

/** What the copy holds, and when it is set up. */
export function wordQuestionCopy({ settings, origins }: Instructions): string {
  const setup = settings.setup ?? origins?.setup?.command;
  return paragraphs(
    settings.from === "working-tree" &&
      "It has the files as they were when the person asked. If they had uncommitted changes, " +
        "those are the newest commit here, so `git show` has them and `git diff` does not.",
    setup
      ? "Commands that only look, such as ls, cat, grep and git log, run at once, and may find " +
          `nothing installed. The first other command waits for the setup: ${setup}`
      : "There is no setup, so nothing is installed.",
  );
}
