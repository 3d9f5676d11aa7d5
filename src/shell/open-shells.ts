import type { Channel } from "./channel.ts";
import type { Shell, ShellSpec, Shells } from "./shell.ts";

/**
 * The shell that each task has open in this process. It outlives a lease, so that an agent's
 * background jobs go on while it waits.
 */
export class OpenShells {
  readonly #byOwner = new Map<string, Shell>();
  readonly #beforeClosing = new WeakMap<Shell, () => Promise<void>>();
  readonly #channel: Channel;

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** An owner has one shell at a time, so one in another directory is closed first. */
  async get(shells: Shells, spec: ShellSpec): Promise<Shell> {
    const known = this.#byOwner.get(spec.owner);
    if (known?.directory === spec.directory) return known;
    if (known !== undefined) await this.close(spec.owner);
    const granted = await this.#channel.grant(spec.owner);
    const shell = shells.open({ ...spec, variables: { ...granted, ...spec.variables } });
    this.#byOwner.set(spec.owner, shell);
    return shell;
  }

  /** Lets what lives as long as `shell` end in good order, before its processes are killed. */
  beforeClosing(shell: Shell, end: () => Promise<void>): void {
    this.#beforeClosing.set(shell, end);
  }

  async close(owner: string): Promise<void> {
    const shell = this.#byOwner.get(owner);
    this.#byOwner.delete(owner);
    this.#channel.revoke(owner);
    if (shell === undefined) return;
    await this.#beforeClosing.get(shell)?.();
    await shell.close();
  }

  async closeAll(): Promise<void> {
    await Promise.all([...this.#byOwner.keys()].map((owner) => this.close(owner)));
  }
}
