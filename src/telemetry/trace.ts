// A run's log as spans, by OpenTelemetry's conventions for generative AI.

import { createHash } from "node:crypto";
import type { Provider } from "../model/providers.ts";
import { tokensOf, type Usage } from "../model/usage.ts";
import type { RunEvent } from "../store/records/event.ts";
import type { Run } from "../store/records/run.ts";
import { ROOT } from "../store/records/task.ts";
import { clip } from "../text.ts";
import { TimeTally } from "../views/time-tally.ts";
import type { Attributes, Span } from "./otlp.ts";

type EventOf<Kind> = Extract<RunEvent, { kind: Kind }>;
type Begun = Pick<Span, "id" | "parent" | "from"> & { text?: string };
/** `content` has all that a person or a model wrote, and is sent only if that was asked for. */
type Described = Pick<Span, "name" | "isClient" | "attributes"> & { content?: Attributes };

const ASK_CHARACTERS = 16_000;
/** Where the conventions have a name that is not Muster's. */
const PROVIDER_NAMES: Partial<Record<Provider, string>> = {
  google: "gcp.gemini",
  vertex: "gcp.vertex_ai",
  bedrock: "aws.bedrock",
  azure: "azure.ai.openai",
};

/** Ids come from the run and its events' numbers, so every process makes the same spans. */
export class Trace {
  readonly #id: string;
  readonly #ask: string;
  readonly #withContent: boolean;
  readonly #tally = new TimeTally();
  /** By task, or by task and role, or by those and a call, or by decision. */
  readonly #begun = new Map<string, Begun>();
  /** The first span of the run. Whatever has no open parent goes below it. */
  #top: string | undefined;

  constructor(run: Run, ask: string, withContent: boolean) {
    this.#id = hashOf(`${run.id} ${run.createdAt}`, 32);
    this.#ask = ask;
    this.#withContent = withContent;
  }

  /** The number of the last event that it takes in. */
  get seq(): number {
    return this.#tally.seq;
  }

  /** Gives the span that this event ends, if any. */
  add(event: RunEvent, run: Run): Span | undefined {
    this.#tally.add(event);
    const ended = this.#endedBy(event, run);
    if (ended === undefined) return undefined;
    const [{ id, parent, from }, { content, attributes, ...named }] = ended;
    const task = event.task ?? undefined;
    const all = {
      "muster.run.id": run.id,
      ...attributes,
      // A model names the tasks, after what they are for.
      ...(this.#withContent && { "muster.task.id": task, ...content }),
    };
    return { trace: this.#id, id, parent, from, to: event.at, ...named, attributes: all };
  }

  #endedBy(event: RunEvent, run: Run): [Begun, Described] | undefined {
    const task = event.task ?? ROOT;
    const agent = "role" in event ? `${task} ${event.role}` : task;
    switch (event.kind) {
      case "run-started":
      case "run-resumed":
      case "message":
      case "checking":
        return void this.#taskSpan(task, event);
      case "task-added":
        return void this.#taskSpan(task, event, event.parent, event.title);
      case "attempt-started":
        return void this.#begin(agent, event, this.#taskSpan(task, event));
      case "tool-started":
        return void this.#begin(
          `${agent} ${event.call}`,
          event,
          this.#idOf(agent, task),
          event.text,
        );
      case "decision-opened":
        return void this.#begin(`decision ${event.id}`, event, this.#idOf(task), event.text);
      case "reply":
      case "compacted":
        return [this.#timed(event, this.#idOf(agent, task)), chat(event)];
      case "setup":
      case "check":
        return [this.#timed(event, this.#idOf(task)), command(event)];
      case "retry": {
        const attributes = { "error.type": "retry", "muster.retry.wait_ms": event.waitMs };
        const content = { "muster.retry.cause": event.text };
        const parent = this.#idOf(`${task} reviewer`, `${task} worker`, task);
        return [this.#timed(event, parent), { name: "retry", attributes, content }];
      }
      case "tool-ended":
        return this.#end(`${agent} ${event.call}`, ({ text }) => tool(event, text));
      case "attempt-ended":
        return this.#end(agent, () => attempt(event));
      case "decision-closed":
        return this.#end(`decision ${event.id}`, ({ text }) => ({
          name: "decision",
          attributes: { "muster.decision.id": event.id },
          content: { "muster.decision.text": text },
        }));
      case "task-ended":
        return this.#end(task, ({ text }) =>
          task === ROOT ? this.#workflow(event, run) : taskOf(event, text),
        );
      default:
        return undefined;
    }
  }

  /** A task that is taken up again after its end gets another span. */
  #taskSpan(task: string, event: RunEvent, parent = ROOT, title?: string): string {
    const open = this.#begun.get(task)?.id;
    if (open !== undefined) return open;
    if (task !== ROOT) return this.#begin(task, event, this.#taskSpan(parent, event), title);
    const id = this.#begin(ROOT, event, this.#top);
    this.#top ??= id;
    return id;
  }

  #begin(key: string, event: RunEvent, parent: string | undefined, text?: string): string {
    const id = hashOf(`${this.#id} ${event.seq} ${key}`, 16);
    this.#begun.set(key, { id, parent, from: event.at, text });
    return id;
  }

  #end(key: string, describe: (begun: Begun) => Described): [Begun, Described] | undefined {
    const begun = this.#begun.get(key);
    this.#begun.delete(key);
    return begun && [begun, describe(begun)];
  }

  #timed({ seq, at, ms = 0 }: RunEvent & { ms?: number }, parent: string | undefined): Begun {
    return { id: hashOf(`${this.#id} ${seq}`, 16), parent, from: at - ms };
  }

  /** Of the first of these that is open. */
  #idOf(...keys: string[]): string | undefined {
    return [...keys, ROOT].map((key) => this.#begun.get(key)?.id).find(Boolean) ?? this.#top;
  }

  #workflow(event: EventOf<"task-ended">, run: Run): Described {
    const time = Object.entries(this.#tally.spent(run.activeMs));
    return {
      name: "invoke_workflow muster",
      attributes: {
        "gen_ai.operation.name": "invoke_workflow",
        "gen_ai.agent.name": "muster",
        ...endingOf(event),
        ...Object.fromEntries(time.map(([part, ms]) => [`muster.time.${part}_ms`, ms])),
      },
      content: {
        "gen_ai.input.messages": messageOf({ role: "user" }, clip(this.#ask, ASK_CHARACTERS)),
        ...outputOf(event.text),
      },
    };
  }
}

function taskOf(event: EventOf<"task-ended">, title: string | undefined): Described {
  return { name: "task", attributes: endingOf(event), content: { "muster.task.title": title } };
}

function endingOf({ status }: EventOf<"task-ended">): Attributes {
  return { "muster.status": status, "error.type": status === "failed" ? status : undefined };
}

function attempt({ role, outcome, text }: EventOf<"attempt-ended">): Described {
  return {
    name: `invoke_agent ${role}`,
    attributes: {
      "gen_ai.operation.name": "invoke_agent",
      "gen_ai.agent.name": role,
      "muster.outcome": outcome,
      "error.type": outcome === "error" || outcome === "aborted" ? outcome : undefined,
    },
    content: outputOf(text),
  };
}

function chat(event: EventOf<"reply" | "compacted">): Described {
  const [, provider, model] = event.model?.match(/^(.+?)\/(.+)$/) ?? [];
  return {
    name: model === undefined ? "chat" : `chat ${model}`,
    isClient: true,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": PROVIDER_NAMES[provider as Provider] ?? provider,
      "gen_ai.request.model": model,
      ...(event.kind === "reply" ? usageOf(event.usage) : { "muster.purpose": "compaction" }),
    },
    content: event.kind === "reply" ? outputOf(event.text) : {},
  };
}

function usageOf(usage: Usage): Attributes {
  return {
    // By the conventions, this takes in the cached ones.
    "gen_ai.usage.input_tokens": tokensOf(usage) - usage.output,
    "gen_ai.usage.output_tokens": usage.output,
    "gen_ai.usage.cache_read.input_tokens": usage.cacheRead,
    "gen_ai.usage.cache_write.input_tokens": usage.cacheWrite,
    "muster.cost.usd": usage.usd ?? undefined,
  };
}

function tool(event: EventOf<"tool-ended">, described: string | undefined): Described {
  // A model can call a tool that does not exist, with any text for its name.
  const name = /^[\w-]{1,64}$/.test(event.name) ? event.name : "unknown";
  return {
    name: `execute_tool ${name}`,
    attributes: {
      "gen_ai.operation.name": "execute_tool",
      "gen_ai.tool.name": name,
      "error.type": event.isError ? "tool_error" : undefined,
    },
    content: { "gen_ai.tool.call.arguments": described, "gen_ai.tool.call.result": event.text },
  };
}

function command(event: EventOf<"setup" | "check">): Described {
  return {
    name: event.kind === "check" && event.isSetup ? "setup" : event.kind,
    attributes: {
      "muster.tree": event.tree,
      "process.exit.code": event.exit,
      "error.type": event.exit === 0 ? undefined : String(event.exit),
    },
    content: { "muster.command": event.command },
  };
}

function outputOf(text: string): Attributes {
  if (text === "") return {};
  return {
    "gen_ai.output.messages": messageOf({ role: "assistant", finish_reason: "stop" }, text),
  };
}

function messageOf(message: Record<string, string>, content: string): string {
  return JSON.stringify([{ ...message, parts: [{ type: "text", content }] }]);
}

function hashOf(text: string, digits: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, digits);
}
