import { join } from "node:path";
import type { Lease, McpServers, WorkspaceTool } from "../effects.ts";
import type { Environment } from "../environment.ts";
import type { Shell } from "../shell/shell.ts";
import type { McpClient } from "./client.ts";

/** A shorter wait, as for a rate limit or a quick answer, should not cost a browser its page. */
const LONG_WAIT_MS = 5 * 60_000;

interface Held {
  client: McpClient;
  /** Set between the task's steps. */
  idle?: NodeJS.Timeout;
}

/** Each task's own servers, which live no longer than its workspace's shell. */
export class TaskServers implements McpServers {
  readonly #env: Environment;
  readonly #byTask = new Map<string, Held>();
  /** Every task of a run meets the same broken server, and the person hears of it once. */
  readonly #told = new Set<string>();

  constructor(env: Environment) {
    this.#env = env;
  }

  async tools(lease: Lease, shell: Shell, name?: string): Promise<WorkspaceTool[]> {
    const { mcp_config: file } = lease.settings;
    if (file === undefined) return [];
    const { client } = this.#byTask.get(keyOf(lease)) ?? (await this.#open(lease, shell, file));
    const { tools, leftOut } = await client.offer(lease.signal, name);
    lease.signal.throwIfAborted();
    for (const text of leftOut) await this.#tell(lease, text);
    return tools;
  }

  async keepDuring(lease: Lease, step: () => Promise<void>): Promise<void> {
    clearTimeout(this.#byTask.get(keyOf(lease))?.idle);
    try {
      await step();
    } finally {
      const held = this.#byTask.get(keyOf(lease));
      if (held) held.idle = setTimeout(() => held.client.close(), LONG_WAIT_MS).unref();
    }
  }

  async #open(lease: Lease, shell: Shell, file: string): Promise<Held> {
    const { McpClient } = await import("./client.ts");
    const key = keyOf(lease);
    const { run, task, effects } = lease;
    const outputFolder = join(effects.folderOf(run), "output", task.id, "mcp");
    const places = { shell, checkout: run.checkout, outputFolder };
    const held: Held = { client: new McpClient(file, places, this.#env) };
    this.#byTask.set(key, held);
    effects.openShells.beforeClosing(shell, () => {
      this.#byTask.delete(key);
      clearTimeout(held.idle);
      return held.client.close();
    });
    return held;
  }

  async #tell(lease: Lease, text: string): Promise<void> {
    // What a server prints holds times and the workspace's path, so only the first line counts.
    const key = `${lease.run.id} ${text.split("\n", 1)[0]}`;
    if (this.#told.has(key)) return;
    this.#told.add(key);
    await lease.record((tx) => tx.log(null, { kind: "notice", text }));
  }
}

function keyOf({ run, task }: Lease): string {
  return `${run.id}/${task.id}`;
}
