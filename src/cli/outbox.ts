import { ROOT } from "../store/records/task.ts";
import type { Muster } from "../views/api.ts";
import type { RunView } from "../views/views.ts";
import type { TypedMessage } from "./render/unsent.ts";

interface Listener {
  onSending(): void;
  onSettled(): void;
  /** True if the text was put back on the line. If not, the outbox keeps it. */
  onRefused(error: unknown, typed: string): boolean;
}

/** Sends the messages that a person types at a followed run, in the order typed. */
export class Outbox {
  readonly #muster: Muster;
  readonly #listener: Listener;
  readonly #refused: TypedMessage[] = [];
  #sending: Promise<void> = Promise.resolve();
  #hasSent = false;

  constructor(muster: Muster, listener: Listener) {
    this.#muster = muster;
    this.#listener = listener;
  }

  send(typed: string, run: RunView): void {
    const { task, text } = addressed(typed, run);
    this.#sending = this.#sending.then(async () => {
      this.#listener.onSending();
      try {
        await this.#muster.send({ task: `${run.run}/${task}`, text });
        this.#hasSent = true;
      } catch (error) {
        if (!this.#listener.onRefused(error, typed)) this.#refused.push({ task, text });
      }
      this.#listener.onSettled();
    });
  }

  /** Waits for those on their way. True if one was sent since the last call. */
  async settle(): Promise<boolean> {
    await this.#sending;
    const hasSent = this.#hasSent;
    this.#hasSent = false;
    return hasSent;
  }

  /** Waits for those on their way, since an interrupt can cut one off. */
  async refused(): Promise<TypedMessage[]> {
    await this.#sending;
    return this.#refused;
  }
}

/** `@api ...` is for the task `api`. With no team, or as in `@types/node`, an `@` is only text. */
export function addressed(typed: string, { tasks }: RunView): TypedMessage {
  const [mention, task] = /^@([\w-]+)[:,]?(?:\s+|$)/.exec(typed) ?? [];
  if (!mention || !task || (tasks.length === 1 && task !== ROOT))
    return { task: ROOT, text: typed };
  return { task, text: typed.slice(mention.length) };
}
