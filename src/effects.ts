// What a step is given: the effects through which it reaches the world, and its task's lease. They
// are interfaces, so the same stages run in a real process and in the seeded simulation.

import type * as z from "zod";
import type { Clock } from "./clock.ts";
import type { RemoteBranch } from "./forge/branches.ts";
import type { Forge } from "./forge/forge.ts";
import type { Push } from "./forge/push.ts";
import type { Gateways } from "./model/addresses.ts";
import type { Image, ToolResult } from "./model/history.ts";
import type { Failure, Model } from "./model/model.ts";
import type { Usage } from "./model/usage.ts";
import type { Call, Policy } from "./policy/ruling.ts";
import type { SerialQueue } from "./serial-queue.ts";
import type { Settings } from "./settings/settings.ts";
import type { Channel } from "./shell/channel.ts";
import type { OpenShells } from "./shell/open-shells.ts";
import type { CommandResult, Shell, Shells } from "./shell/shell.ts";
import type { Conversation } from "./store/reader.ts";
import type { Agent } from "./store/records/agent.ts";
import type { Role } from "./store/records/event.ts";
import type { TestResult } from "./store/records/receipt.ts";
import type { Instructions, Run } from "./store/records/run.ts";
import type { Task } from "./store/records/task.ts";
import type { Store } from "./store/store.ts";
import type { Transaction } from "./store/transaction.ts";
import type { Fence } from "./workspace/fence.ts";
import type { Landing, LandingManner, ReadyLanding } from "./workspace/land.ts";
import type { History } from "./workspace/landing/history.ts";
import type { Log } from "./workspace/landing/log.ts";
import type { Ends, Overlap } from "./workspace/landing/overlap.ts";
import type { Committed, OwnCommit } from "./workspace/landing/own-commit.ts";
import type { Commit, RunRepository } from "./workspace/repository.ts";
import type { WorkingCopy } from "./workspace/working-copy.ts";

/** All that a step can do to the world. */
export interface Effects {
  store: Store;
  clock: Clock;
  process: ThisProcess;
  health: Health;
  checkout: CheckoutEffects;
  memory: Memory;
  mcp: McpServers;
  channel: Channel;
  openShells: OpenShells;
  /** For `serial_checks`, by run, and for the base that tries share. */
  checkQueue: SerialQueue;
  model(name: string, settings: Settings, gateways?: Gateways): Promise<Model>;
  /** The driver for a name that `isOutside`. */
  outsideAgent(name: string): Promise<OutsideAgent>;
  policy(settings: Settings): Promise<Policy>;
  /** Here and below, once `hurry` aborts, another machine that hangs is given up on. */
  repository(run: Run, hurry: AbortSignal): Promise<RunRepository>;
  forge(run: Run, settings: Settings, hurry: AbortSignal): Promise<Forge>;
  /** Shuts earlier holders out of a task's copies. False if a later one has already come. */
  raiseFence(run: Run, fence: Fence): Promise<boolean>;
  /** Runs one check, and reads each of its tests' results. */
  runCheck(
    copy: WorkingCopy,
    check: { command: string; name: string; reports: readonly string[]; limitMs?: number },
  ): Promise<CommandResult & { tests: TestResult[] | null; notes: string[] }>;
  /** `folder` is what `folderOf` gives. */
  shells(run: Run, settings: Settings, folder: string): Promise<Shells>;
  /** The run's own folder on this machine. */
  folderOf(run: Run): string;
}

/** Whether this machine can serve a run, and if not, why. */
export interface Health {
  /** Throws a `MachineFault` if a step could not be taken and saved. It is cheap. */
  require(run: Run): void;
  /** The `MachineFault` that accounts for an error of a step, or else that error. */
  explain(step: { run: Run; task: Task }, error: unknown): Promise<unknown>;
  /** A full disk, with the file that filled it. Any other error is given back as it is. */
  nameCulprit(run: Run, error: unknown): Promise<unknown>;
}

/** A task as one process sees it, with the means to act on it. */
export interface TaskAccess {
  readonly effects: Effects;
  /** These four are as of its last transaction. */
  readonly run: Run;
  readonly instructions: Instructions;
  readonly settings: Settings;
  readonly task: Task;
  readonly fence?: Fence;
  /** Aborts when what is under way should be dropped. */
  readonly signal: AbortSignal;
  /** Aborts with `signal`, and has from the start if a stop is waiting. */
  readonly hurry: AbortSignal;
  /** A transaction that moves the task on. It fails if the task was stopped or withdrawn. */
  write<T>(body: TaskChange<T>): Promise<T>;
  /** A transaction that saves what has happened, which holds even after a stop. */
  record<T>(body: TaskChange<T>): Promise<T>;
  repository(): Promise<RunRepository>;
}

/**
 * The right to take a task's steps. One lease covers the task's worker, checks and reviewers, since
 * only one of those acts at a time. Each write checks the lease's number, and each use of files goes
 * through its fence, so a process that was frozen and replaced can change nothing when it wakes.
 */
export interface Lease extends TaskAccess {
  readonly fence: Fence;
  /**
   * Starts work beside the steps, unless it has been started under this name. It ends with the lease,
   * by `signal`, and is waited for then.
   */
  beside<T>(name: string, work: () => Promise<T>): Promise<T>;
  /** Waits for the work of that name, if any was started. The name is free after that. */
  endOf(name: string): Promise<void>;
  /** Read once a lease: nobody else can append to it meanwhile. */
  conversationOf(agent: Agent): Promise<Conversation>;
}

export type TaskChange<T> = (tx: Transaction, task: Task) => Promise<T> | T;

export interface ThisProcess {
  /** Its id as a holder of leases, which no other process ever has. */
  holder: string;
  /** Processes with the same value can see each other's ids. */
  machine: string;
  pid: number;
  /** Its host and `MUSTER_HOME`. Processes with the same value share their workspaces. */
  home: string;
  isRunning(pid: number): boolean;
}

/** What delivery does in the person's own checkout. */
export interface CheckoutEffects {
  /** Runs `work` as the checkout's only landing, once one that was killed has been cleared up. */
  whileLanding<T>(run: Run, signal: AbortSignal, work: () => Promise<T>): Promise<T>;
  planLanding(run: Run, how: LandingManner): Promise<Landing>;
  applyLanding(run: Run, landing: ReadyLanding): Promise<void>;
  logOf(run: Run, landing: ReadyLanding): Promise<Log>;
  /** Through their hooks and signing. It adds objects, and changes no file or ref. */
  commitAsPerson(run: Run, commit: OwnCommit): Promise<Committed>;
  /** For when that commit has landed. Gives what the person should know. */
  afterOwnCommit(run: Run): Promise<string[]>;
  overlapOf(run: Run, ends: Ends): Promise<Overlap>;
  /** What `tip` has, beside the run's work, that the current branch lacks. Undefined with none. */
  historyOf(run: Run, tip: Commit): Promise<History | undefined>;
  /** The current branch, if it has any of the work on the run's branch. */
  branchWithWork(run: Run): Promise<string | undefined>;
  /** Those that git would have run for a commit or a merge. */
  skippedHooks(run: Run): Promise<string[]>;
  /** Refuses if any worktree has one of these branches of the run's checked out. */
  requireNotCheckedOut(run: Run, branches: readonly string[]): Promise<void>;
  /** Deletes all of them, or refuses as `requireNotCheckedOut` does. */
  deleteBranches(run: Run, branches: readonly string[]): Promise<void>;
  /** Gives the branch that a pull request should merge into, if one is known. */
  push(run: Run, push: Push, hurry: AbortSignal): Promise<string | undefined>;
  /** Gives the tip of a branch on the forge, whose objects the checkout then has. */
  fetch(run: Run, branch: RemoteBranch, hurry: AbortSignal): Promise<Commit | undefined>;
  mergeBaseOf(run: Run, commits: readonly [Commit, Commit]): Promise<Commit | undefined>;
  hasCiFiles(run: Run, commit: Commit): Promise<boolean>;
}

/** What this machine remembers from run to run, as JSON. Any of it may be forgotten. */
export interface Memory {
  recall(key: string): Promise<unknown>;
  keep(key: string, value: unknown): Promise<void>;
}

export interface McpServers {
  /**
   * The tools of the servers that `mcp_config` names, which run in the folder of `shell` and end
   * with it. The person is told of any that is left out. With `name`, only its server is started.
   */
  tools(lease: Lease, shell: Shell, name?: string): Promise<readonly WorkspaceTool[]>;
  /** Takes a step of the worker's. If no other follows for long, the task's servers are ended. */
  keepDuring(lease: Lease, step: () => Promise<void>): Promise<void>;
}

/** What a model is told of a tool, and how its arguments are checked. */
export interface ToolDefinition<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** For a tool that brings its own JSON Schema, and checks its arguments itself. */
  schema?: Record<string, unknown>;
}

export interface ToolContext {
  shell: Shell;
  /** Unique among this agent's calls, and safe in a file name. */
  callId: string;
  signal: AbortSignal;
}

/** A tool that acts on the agent's workspace. */
export interface WorkspaceTool<Input = unknown> extends ToolDefinition<Input> {
  /** A call that only reads is safe to run again after a crash. */
  readsOnly: boolean;
  isOutsideSandbox?: boolean;
  /** Whether this call leaves a job running, which would not survive its supervisor. */
  startsJob?(input: Input): boolean;
  /** One line that tells a person what this call does. */
  describe(input: Input): string;
  /** What goes wrong is an error result, in words that the agent can act on. */
  run(input: Input, context: ToolContext): Promise<ToolResult>;
}

export interface OutsideCall {
  /** Unique within the turn. */
  id: string;
  name: string;
  /** One line that tells a person what it does. */
  text: string;
}

/** What a driver is given for one turn. What it reports is saved in the order of reporting. */
export interface OutsideTurn {
  readonly role: Role;
  readonly effects: Effects;
  readonly run: Run;
  readonly task: string;
  /** Unique to the task on this machine. */
  readonly owner: string;
  /** Its `launchOf` starts a program within its bounds, with `muster task` on the PATH. */
  readonly shell: Shell;
  /** Aborts at a stop, or when Muster is interrupted. */
  readonly signal: AbortSignal;
  /** The agent's own id for its conversation, and what that has cost. Null if none was saved. */
  readonly saved: { id: string; usd: number } | null;

  /** What to tell the agent first. One that does not remember is told everything again. */
  prompt(remembers: boolean): string;
  /** The attached images that go with the last prompt, for an agent that can be sent some. */
  takeImages(): Image[];
  saveId(id: string): Promise<void>;
  /** The listener is called when `hear` is due: for a message, a refusal, a limit or a verdict. */
  onNews(listener: () => void): void;
  /**
   * What to tell the agent next, or undefined if the turn must end as `cut-short`. It may merge
   * landed work into the workspace, so it is best called while the agent stands still.
   */
  hear(): Promise<string | undefined>;
  /** After `hold` the task is parked, and the turn must end as `cut-short`. */
  permit(call: Call): Promise<"allow" | "deny" | "hold">;

  /** A piece of what the agent is saying. */
  said(text: string): void;
  /** Each call is one step towards the step limit. A call left open is closed with the turn. */
  callStarted(call: OutsideCall): void;
  callEnded(id: string, result: { text: string; isError: boolean }): void;
  /** What was consumed since the last report of it. */
  used(usage: Usage): void;
  /** Closes the shell, and so ends every process started from it. */
  endProcesses(): Promise<void>;
}

export type TurnEnding =
  | { kind: "report"; text: string }
  /** After `overflow` the next turn starts a new conversation. */
  | { kind: "failure"; failure: Failure }
  | { kind: "cut-short" };

/** An agent that is another program. A turn is all that it does between a prompt and a reply. */
export interface OutsideAgent {
  /** Unless told otherwise, it runs its commands in a sandbox of its own. */
  readonly hasOwnSandbox?: boolean;
  /** It calls `permit` before each command that does more than look, and waits however long. */
  readonly asksBeforeCommands?: boolean;
  /** A failure is data: this rejects only for a fault of Muster's, or when the signal aborts. */
  takeTurn(turn: OutsideTurn): Promise<TurnEnding>;
}
