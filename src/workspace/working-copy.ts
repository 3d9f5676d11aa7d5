import { durationMs } from "../settings/duration.ts";
import type { Settings } from "../settings/settings.ts";
import type { OpenShells } from "../shell/open-shells.ts";
import type { CommandResult, Shell, ShellSpec, Shells } from "../shell/shell.ts";
import type { Commit, Copy, SetupRequest, SetupResult, Treeish } from "./repository.ts";
import type { Doing, UnderWayReporter } from "./under-way.ts";

const MAKING: Doing = { kind: "copy", command: null };

interface WorkingCopyParts {
  files: Copy;
  settings: Pick<Settings, "setup" | "copy" | "check_timeout">;
  /** Ends the commands of Muster's own that are under way. */
  signal: AbortSignal;
  shells: Shells;
  openShells: OpenShells;
  shell: Omit<ShellSpec, "directory">;
  reporter?: UnderWayReporter;
}

/** A copy of the repository together with its shell: a workspace, or a clean copy for checks. */
export class WorkingCopy {
  readonly files: Copy;
  readonly directory: string;
  /** Outside the copy, and readable by its commands and file tools. */
  readonly outputDirectory: string;
  readonly #parts: WorkingCopyParts;

  constructor(parts: WorkingCopyParts) {
    this.files = parts.files;
    this.directory = parts.files.directory;
    this.outputDirectory = parts.shell.outputDirectory;
    this.#parts = parts;
  }

  /** The shell that is open, or else a new one from `shells`. */
  shell(shells: Shells = this.#parts.shells): Promise<Shell> {
    const { openShells, shell } = this.#parts;
    return openShells.get(shells, { ...shell, directory: this.directory });
  }

  /** Also ends every process that was started from it. */
  closeShell(): Promise<void> {
    return this.#parts.openShells.close(this.#parts.shell.owner);
  }

  /** Makes the copy afresh and sets it up. Null if there is no setup. */
  async build(head: Commit, tree: Treeish = head): Promise<SetupResult | null> {
    await this.create(head, tree);
    return this.setUp(tree);
  }

  /** Makes the copy afresh, with no setup. */
  async create(head: Commit, tree: Treeish = head): Promise<void> {
    // A shell cannot follow its directory through a rebuild.
    await this.closeShell();
    await this.showing(MAKING, () => this.files.create(head, tree));
  }

  /** What the setup would give, where that is known without running it. */
  foreseeSetup(tree: Treeish): Promise<SetupResult | null | undefined> {
    return this.files.foreseeSetup(this.#setupOf(tree));
  }

  /** For a copy that is as `create` left it. */
  setUp(tree: Treeish): Promise<SetupResult | null> {
    return this.showing(MAKING, () => this.files.setUp(this.#setupOf(tree)));
  }

  /** Runs the setup over what is there. `snapshot` must hold all of the copy's work. */
  repair(snapshot: Commit): Promise<SetupResult | null> {
    return this.files.setUp({ ...this.#setupOf(snapshot), isRepair: true });
  }

  /** Lets those who follow the run see `work`, with the last lines of what it runs here. */
  showing<T>(doing: Doing, work: () => Promise<T>): Promise<T> {
    return this.#parts.reporter?.during(doing, work) ?? work();
  }

  /** Runs a command of Muster's own, such as a check. Rejects if it was interrupted. */
  async run(text: string, name: string, limitMs = Infinity): Promise<CommandResult> {
    const { signal, settings, reporter } = this.#parts;
    const usualMs = durationMs(settings.check_timeout);
    const timeoutMs = Math.min(usualMs, limitMs);
    const onOutput = (chunk: Uint8Array): void => reporter?.addOutput(chunk);
    const result = await (await this.shell()).run({ text, name, timeoutMs, signal, onOutput });
    signal.throwIfAborted();
    if (result.ending !== "timed-out") return result;
    const limit = limitMs < usualMs ? `${Math.round(limitMs / 1000)}s` : settings.check_timeout;
    return { ...result, output: `${result.output}\n[Timed out after ${limit}.]` };
  }

  #setupOf(tree: Treeish): SetupRequest {
    const { setup, copy } = this.#parts.settings;
    const run = (command: string): Promise<CommandResult> =>
      this.showing({ kind: "setup", command }, () => this.run(command, "setup"));
    return { tree, command: setup, copy, run };
  }
}
