import type { Effort } from "../model/model.ts";
import type { PaneRecord } from "../panes/record.ts";
import type { Settings } from "../settings/settings.ts";
import type { ModeView, Rule } from "../store/records/checkout.ts";
import type { RunEvent } from "../store/records/event.ts";
import type { Origins } from "../store/records/origins.ts";
import type { Receipt } from "../store/records/receipt.ts";
import type { Landed, RunIssue } from "../store/records/run.ts";
import type { StepOutcome } from "../store/records/task.ts";
import type { UnderWay } from "../store/records/under-way.ts";
import type { DiffSize, DiffStat } from "../workspace/repository.ts";
import type { Board, DecisionView, RunView } from "./views.ts";

interface Detachable {
  /** Leaves the work to a process in the background, rather than this one. */
  detach?: boolean;
}

/** An image or a text file: its path, or its name and its bytes. */
export type Attachable = string | { name: string; bytes: Uint8Array };

export interface StartInput extends Detachable {
  /** It may be left out beside `issue`, which it then adds to. */
  ask?: string;
  /** The number or the address of an open issue on the checkout's forge, to take as the ask. */
  issue?: number | string;
  /** They are stored with the run, so their files may go. */
  attach?: Attachable[];
  /** These beat the environment and the settings files. */
  settings?: Partial<Settings>;
}

export interface Following {
  /** Ends the following, and not the run. The call then gives the run as it stands. */
  signal?: AbortSignal;
  /** Each event once, in order. */
  onEvent?: (event: RunEvent) => void;
  /** Events up to this number are left out. By default, all that came before the call. */
  after?: number;
  /** The run as it changes, a few times a second at most. */
  onChange?: (run: RunView) => void;
  /** A fleet's work is about to be fetched, by a git that may ask for a passphrase. */
  onFetch?: () => void;
  /** Keeps following while nothing can move until a decision is answered. */
  throughDecisions?: boolean;
}

/** For a call that runs checks itself. */
export interface FollowingChecks extends Pick<Following, "onEvent"> {
  /** The setup or check that is running, if any, about once a second. */
  onUnderWay?: (underWay: UnderWay[]) => void;
}

export interface PaneFollowing {
  signal?: AbortSignal;
  /** Each pane as it is first seen, and then each change of its state. */
  onRecord?: (record: PaneRecord) => void;
  /** When the server is reached, with a null `trouble`, and when it is lost. */
  onReach?: (reach: { server: string; trouble: string | null }) => void;
}

export interface Preview {
  /** By model, where it would be called, if the user gave it an address. */
  addresses: Record<string, string>;
  /** With the model, the checks and the setup filled in where Muster chose them. */
  settings: Settings;
  origins: Origins;
  tasks: { id: string; parent: string | null; title: string; after: string[] }[];
  /** What a real start would say, or why it would be refused here. */
  notices: string[];
}

export interface BacklogInput extends Pick<StartInput, "attach" | "settings"> {
  label: string;
  /** Ends when no issue is left to start, and its runs have ended or cannot move. */
  once?: boolean;
  /** No run starts while this many are at work. By default, 3. */
  maxRuns?: number;
  /** What all the runs of this label in this checkout may cost together, in US dollars. */
  totalBudget?: number;
}

export interface BacklogNews {
  /** Null for what concerns them all. */
  issue: number | null;
  text: string;
  /** Something was left undone, and a person should look at why. */
  isFault: boolean;
}

export interface BacklogFollowing {
  /** Ends the backlog, and not its runs. The call then gives them as they stand. */
  signal?: AbortSignal;
  onNews?: (news: BacklogNews) => void;
}

export interface Updated extends RunView {
  /** Why there was nothing to do, if so. */
  unchanged?: string;
}

export interface VerifyInput {
  /** A branch, a tag or a commit. By default `working-tree`: HEAD with what is uncommitted. */
  ref?: string;
  /** By default the remote's default branch, else `main` or `master`. */
  base?: string;
  /** Paths whose findings are accepted. */
  accept?: string[];
  /** Also has a model review the change against `ask`. */
  review?: boolean;
  ask?: string;
  settings?: Partial<Settings>;
}

export interface Verification {
  /** `questioned` if a finding is not accepted or the review does not hold; `fails` if a check does. */
  status: "holds" | "questioned" | "fails";
  /** The merge base that the change was compared with. */
  base: string;
  receipt: Receipt;
  origins: Origins;
}

export interface SkillList {
  /** One for each name. */
  skills: {
    name: string;
    kind: "skill" | "command";
    scope: "checkout" | "user";
    description: string;
    argumentHint: string;
    path: string;
    /** Agents are told of it, and may choose it. */
    forAgents: boolean;
    /** `/name` expands it. */
    forPeople: boolean;
    /** The files that have the same name, and are not used. */
    hides: string[];
  }[];
  broken: { name: string; path: string; fault: string }[];
}

export interface Diff {
  patch: string;
  /** The patch exactly, for files that are not UTF-8. */
  bytes: Uint8Array;
  size: DiffSize;
  /** Set if it was asked for. */
  stat?: DiffStat;
  /** What the patch does not show, such as why it is of an earlier snapshot. */
  notice?: string;
}

export interface Workspace {
  run: string;
  task: string;
  path: string;
  /** `MUSTER_PORT` and `MUSTER_BASE`, as the task's commands have them. */
  variables: Record<string, string>;
  /** How to go on from there, and how the setup failed, if it did. */
  notices: string[];
}

export interface Opening {
  /** Called if the workspace must be made and set up first, which can take minutes. */
  onRebuild?: () => void;
}

export interface Discarded {
  run: string;
  /** Holds the run's work. Null if it had changed nothing. */
  commit: string | null;
  /** Keeps that commit in the person's repository, until they delete it. */
  ref: string | null;
  /** What else stays, such as a pull request. */
  notices: string[];
}

export interface Freed {
  bytes: number;
  /** The runs whose files were removed. Their records, branches and kept work stay. */
  runs: string[];
  /** Set if any workspace of an old run stays, since it may hold work that is on no ref. */
  kept?: { path: string; bytes: number }[];
}

/**
 * Muster's operations. `run` defaults to the checkout's newest run. `task` is `<run>/<task>`, or a
 * task of the newest run. `target` is a run or a task. Bad input rejects with a `MusterError`.
 */
export interface Muster {
  /** Resolves once the run has started. Follow it with `wait`. */
  start(input: StartInput): Promise<RunView>;
  /** What `start` would do. Starts nothing. */
  preview(input: StartInput): Promise<Preview>;
  /** Starts a run for each open issue with the label that never had one. Gives those that it served. */
  backlog(input: BacklogInput, following?: BacklogFollowing): Promise<RunView[]>;
  /** Carries on a run that is not done, or one of its tasks as `<run>/<task>`, with new limits, checks, models or agents if given. */
  resume(input?: { run?: string; settings?: Partial<Settings> } & Detachable): Promise<RunView>;
  /** Sets the run going on the newest commit of the branch that it started from. Follow it with `wait`. */
  update(input?: { run?: string } & Detachable): Promise<Updated>;
  /** Resolves when the run has ended or cannot move. */
  wait(input?: { run?: string }, following?: Following): Promise<RunView>;
  advance(input: { task: string }): Promise<{ outcome: StepOutcome }>;
  send(
    input: { task: string; text: string; effort?: Effort; attach?: Attachable[] } & Detachable,
  ): Promise<{ run: string; task: string }>;
  /** Resolves once the target and all below it have stopped. */
  stop(input?: { target?: string }): Promise<RunView>;
  status(input?: { run?: string }): Promise<RunView>;
  /** This checkout's runs, or with `all` those of every repository. */
  board(input?: { all?: boolean; limit?: number }): Promise<Board>;
  /** With `follow`, goes on until the run has ended or cannot move. */
  log(input?: { target?: string; follow?: boolean }, signal?: AbortSignal): AsyncIterable<RunEvent>;
  /** With `stat`, also counts each file's changed lines, and draws them in `columns` (80). */
  diff(input?: { target?: string; stat?: boolean; columns?: number }): Promise<Diff>;
  /** A task's workspace, rebuilt if it is gone. Edits there join the work at `send` or `resume`. */
  path(input?: { task?: string }, opening?: Opening): Promise<Workspace>;
  /** Stops a run, puts its work on a ref, deletes its branches and workspaces, and unlists it. */
  discard(input?: { run?: string }): Promise<Discarded>;
  /**
   * With `pr`, opens or updates a pull request in place of merging. With `squash`, makes one commit
   * of the person's own, through their hooks and signing, and writes its `message` if none is given.
   * `try` takes the try with that number, whichever the evidence chose. `earlier` lands what passed
   * before a follow-up that has not.
   */
  land(
    input?: {
      run?: string;
      squash?: boolean;
      message?: string;
      pr?: boolean;
      try?: number;
      earlier?: boolean;
    },
    following?: FollowingChecks,
  ): Promise<Landed>;
  /** Judges any change as a run's would be judged. It needs no run, and no key unless it reviews. */
  verify(input?: VerifyInput, following?: FollowingChecks): Promise<Verification>;
  inbox(input?: { all?: boolean }): Promise<DecisionView[]>;
  answer(input: { id: string; text: string } & Detachable): Promise<DecisionView>;
  /** Who is waited on in this checkout, after setting the mode if a word is given. */
  mode(input?: { set?: string }): Promise<ModeView>;
  /** This checkout's remembered rules, after the change if one is given. */
  rules(change?: { add?: string; accept?: string; remove?: string }): Promise<Rule[]>;
  /** The skills and commands of this checkout and of the user. */
  skills(): Promise<SkillList>;
  /** Removes the files of runs that ended at least `olderThan` ago (by default `7d`). */
  gc(input?: { olderThan?: string }): Promise<Freed>;
  /** Ends the processes of the runs that this process serves, and leaves them ready to resume. */
  close(): Promise<void>;
}

/** With those that only the commands have. */
export interface Operations extends Muster {
  /** The issues that `backlog` would start. Starts nothing. */
  previewBacklog(input: BacklogInput): Promise<RunIssue[]>;
  /** Takes a pane's state from the program in it. `blocked` opens a decision, once a block. */
  report(input: { status: string; pane: string; detail?: string }): Promise<PaneRecord>;
  /** Watches the panes of `tmux`, `herdr` or `rex` until the signal aborts or Muster is closed. */
  watch(input: { backend: string; server?: string }, following?: PaneFollowing): Promise<void>;
}
