import type { Shell } from "../shell/shell.ts";

/**
 * The shell that each task has open in this process. It outlives a lease, so that an agent's
 * background jobs go on while it waits.
 */
export class OpenShells {
  readonly #byOwner = new Map<string, Shell>();

  /** A task has one shell at a time, so one in another directory is closed first. */
  async get(owner: string, directory: string, open: () => Promise<Shell>): Promise<Shell> {
    const known = this.#byOwner.get(owner);
    if (known?.directory === directory) return known;
    await this.close(owner);
    const shell = await open();
    this.#byOwner.set(owner, shell);
    return shell;
  }

  async close(owner: string): Promise<void> {
    const shell = this.#byOwner.get(owner);
    this.#byOwner.delete(owner);
    await shell?.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#byOwner.keys()].map((owner) => this.close(owner)));
  }
}
