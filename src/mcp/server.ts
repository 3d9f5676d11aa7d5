import { type CallToolResult, McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";
import manifest from "../../package.json" with { type: "json" };
import { messageOf } from "../errors.ts";
import { attachablesOfClient } from "../operations/attached-files.ts";
import { type Context, name, written } from "../operations/context.ts";
import { inbox } from "../operations/decisions.ts";
import { diff } from "../operations/diff.ts";
import { wait } from "../operations/follow.ts";
import { board } from "../operations/inspect.ts";
import { path } from "../operations/path.ts";
import { skills } from "../operations/skills.ts";
import { start } from "../operations/start.ts";
import { send, stop } from "../operations/steer.ts";
import { update } from "../operations/update.ts";
import { refuseFromClient } from "../settings/layers.ts";
import { clip } from "../text.ts";
import type { RunView } from "../views/views.ts";

/** Clients give up on a call after about a minute. */
const MAX_WAIT_SECONDS = 50;
const MAX_PATCH_CHARACTERS = 100_000;

const INSTRUCTIONS =
  "Muster does an ask in private copies of this repository, checks it, and hands back a branch. " +
  "Runs go on in the background. Only a person can answer a decision, land a branch or discard a " +
  "run: tell them to use `muster answer`, `muster land` and `muster discard`.";

/**
 * The operations for an interactive agent. It cannot answer for a person, or change their checkout.
 */
export function mcpServerOf(context: Context): McpServer {
  const server = new McpServer(
    { name: "muster", version: manifest.version },
    { instructions: INSTRUCTIONS },
  );
  const add = <Input extends z.ZodObject>(
    tool: { name: string; description: string; input: Input; readsOnly?: true },
    run: (input: z.infer<Input>, signal: AbortSignal) => Promise<unknown>,
  ): void => {
    const inputSchema: z.ZodObject = tool.input;
    const annotations = { readOnlyHint: tool.readsOnly ?? false };
    server.registerTool(
      tool.name,
      { description: tool.description, inputSchema, annotations },
      (input, { mcpReq }) => resultOf(() => run(input as z.infer<Input>, mcpReq.signal)),
    );
  };
  const settings = z
    .looseObject({})
    .default({})
    .describe('Keys of muster.toml, such as {"check": ["npm test"], "budget": 5}');
  const issue = z
    .union([z.number(), z.string()])
    .optional()
    .describe("The number or URL of an issue to take as the ask, which `ask` then adds to");
  const attach = z
    .array(z.union([z.string(), z.object({ name: z.string(), base64: z.base64() })]))
    .default([])
    .describe("Images or text files: paths within the checkout, or names with their bytes");
  add(
    {
      name: "run",
      description:
        'Start a run from HEAD, and return at once. With the setting {"read_only": true} it is a ' +
        "question about the files as they are, and its report is the answer.",
      input: z.object({ ask: written("ask").optional(), issue, attach, settings }),
    },
    async (input) => {
      await refuseFromClient(input.settings, context.env);
      const attach = await attachablesOfClient(context, input.attach);
      return briefly(await start.run(context, { ...input, attach, detach: true }));
    },
  );
  add(
    {
      name: "status",
      description:
        "One run, by default the newest. With wait_seconds, first wait for it to end or need a person. " +
        "pullRequest and waitingFor say where its pull request stands.",
      input: z.object({
        run: name.optional(),
        wait_seconds: z.number().min(0).max(MAX_WAIT_SECONDS).default(0),
      }),
      readsOnly: true,
    },
    async ({ run, wait_seconds }, cancelled) => {
      const timeUp = new AbortController();
      const timer = setTimeout(() => timeUp.abort(), wait_seconds * 1000);
      const signal = AbortSignal.any([cancelled, timeUp.signal]);
      return briefly(
        await wait.run(context, { run }, { signal }).finally(() => clearTimeout(timer)),
      );
    },
  );
  add(
    { name: "runs", description: "This checkout's runs.", input: z.object({}), readsOnly: true },
    () => board.run(context, {}),
  );
  add(
    {
      name: "send",
      description:
        "Send a message to a task, as <run>/<task>. To a done run's root, it asks for changes.",
      input: z.object({ task: name, text: written("message"), attach }),
    },
    async (input) => {
      const attach = await attachablesOfClient(context, input.attach);
      return send.run(context, { ...input, attach, detach: true });
    },
  );
  add(
    {
      name: "update",
      description:
        "Bring a run up to the branch that it started from, and return at once. Conflicts go to its agent.",
      input: z.object({ run: name.optional() }),
    },
    async (input) => {
      const updated = await update.run(context, { ...input, detach: true });
      return { ...briefly(updated), unchanged: updated.unchanged };
    },
  );
  add(
    {
      name: "skills",
      description: "The skills and commands that an ask or a message can start with, as /name.",
      input: z.object({}),
      readsOnly: true,
    },
    () => skills.run(context, {}),
  );
  const target = z.object({ target: name.optional().describe("A run, or <run>/<task>") });
  add(
    { name: "stop", description: "Stop a run or a task, and keep its work.", input: target },
    async (input) => briefly(await stop.run(context, input)),
  );
  add(
    {
      name: "diff",
      description:
        "What a run or a task changed. With stat, each file's counts in place of the patch.",
      input: target.extend({ stat: z.boolean().optional() }),
      readsOnly: true,
    },
    async (input) => {
      const { patch, size, stat, notice } = await diff.run(context, input);
      if (stat === undefined) return { size, notice, patch: clip(patch, MAX_PATCH_CHARACTERS) };
      return { size, notice, stat: clip(stat.text, MAX_PATCH_CHARACTERS) };
    },
  );
  add(
    {
      name: "path",
      description:
        "A task's workspace, rebuilt if it is gone. Edits there join the work at the next send, and are checked.",
      input: z.object({ task: name.optional().describe("A run, or <run>/<task>") }),
    },
    (input) => path.run(context, input),
  );
  add(
    {
      name: "inbox",
      description: "The decisions that wait for a person.",
      input: z.object({}),
      readsOnly: true,
    },
    () => inbox.run(context, {}),
  );
  return server;
}

/** The output of checks that passed would only fill the client's context. */
function briefly(run: RunView): RunView {
  for (const check of run.tasks.flatMap(({ receipt }) => receipt?.checks ?? [])) check.output = "";
  return run;
}

async function resultOf(work: () => Promise<unknown>): Promise<CallToolResult> {
  try {
    return { content: [{ type: "text", text: JSON.stringify(await work()) }] };
  } catch (error) {
    return { content: [{ type: "text", text: messageOf(error) }], isError: true };
  }
}
