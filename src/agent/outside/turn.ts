import { createHash } from "node:crypto";
import type { Effects, Lease, OutsideAgent, OutsideCall, OutsideTurn } from "../../effects.ts";
import type { Image } from "../../model/history.ts";
import { imagesOf } from "../../model/history.ts";
import type { Failure } from "../../model/model.ts";
import { addUsage, NO_USAGE, type Usage } from "../../model/usage.ts";
import type { Call, Ruling } from "../../policy/ruling.ts";
import { charge } from "../../rules/attempts.ts";
import { anyLimitReached } from "../../rules/backlog.ts";
import { readPermission } from "../../rules/decisions.ts";
import { park } from "../../rules/waits.ts";
import type { Settings } from "../../settings/settings.ts";
import type { Shell } from "../../shell/shell.ts";
import { lookingWhile } from "../../store/changes.ts";
import { type Activity, type Agent, isLive, outsideOf } from "../../store/records/agent.ts";
import type { Role } from "../../store/records/event.ts";
import type { Run } from "../../store/records/run.ts";
import { agentOf, type Task } from "../../store/records/task.ts";
import type { Transaction } from "../../store/transaction.ts";
import { clip, fenced, paragraphs } from "../../text.ts";
import { givePathsOnly, placeAttachments } from "../attachments.ts";
import { MAX_REPORT_CHARACTERS, type Step } from "../conversation.ts";
import { afterFailure, clearObstacles } from "../model-choice.ts";
import { type Asking, dropHold, ruleOn, withAnswer } from "../permission.ts";
import { progressOf, readyToCall } from "../ready.ts";
import { finishSetup, setUpFor } from "../ready-workspace.ts";
import { serveTaskCommand } from "../tools/task-command.ts";
import { ownerOf, pushFiles } from "../workspace.ts";
import { GO_ON, toldSince, wholePrompt } from "./prompt.ts";

/** One step of an outside agent: tell it its messages, and let it take a whole turn. */
export async function stepOutside(step: Step): Promise<void> {
  const { lease, behaviour, conversation } = step;
  const name = await behaviour.hearing(lease, async (tx, task, hear) =>
    (await tellAnswer(tx, task, step)) ? readyToCall(tx, task, step, hear) : undefined,
  );
  const outside = outsideOf(agentOf(lease.task, behaviour.role));
  if (name !== outside.name) return;
  const driver = await lease.effects.outsideAgent(name);
  await placeAttachments(step);
  if (!driver.asksBeforeCommands) await finishSetup(step);
  const shell = await shellFor(driver, step);
  serveTaskCommand(lease, behaviour);
  await lease.write((_, task) => {
    task.unsandboxed ||= !shell.sandboxed;
  });
  const stored = new StoredTurn(step, shell);
  const ending = await lookingWhile(
    lease.effects,
    lease.run.id,
    () => stored.lookForNews(),
    () => driver.takeTurn(stored),
  ).finally(() => stored.finish());
  const ms = stored.takeModelMs();
  const recordFiles = await pushFiles(step);
  await lease.write(async (tx, task) => {
    recordFiles(tx, task);
    const agent = agentOf(task, behaviour.role);
    if (ending.kind === "report") {
      const text = clip(ending.text, MAX_REPORT_CHARACTERS);
      const usage = stored.unloggedUsage;
      agent.attempt.steps += 1;
      await clearObstacles(tx, agent);
      const parts = [{ type: "text" as const, text }];
      await tx.append(conversation, { role: "assistant", model: name, parts });
      outsideOf(agent).told = conversation.history.length;
      outsideOf(agent).answered = null;
      tx.log(task, { kind: "reply", role: behaviour.role, text: clip(text, 4000), usage, ms });
    }
    await stored.tellRefusals(tx);
    if (ending.kind === "failure" && isLive(agent.attempt) && agent.call === null)
      await afterOutsideFailure(tx, task, step, ending.failure, stored.hasGivenImages);
  });
}

function afterOutsideFailure(
  tx: Transaction,
  task: Task,
  step: Step,
  failure: Failure,
  hadImages: boolean,
): Promise<void> {
  const agent = agentOf(task, step.behaviour.role);
  // Its own conversation keeps an image that its model refuses, so it needs a new one.
  const mayBeImages = hadImages && (failure.kind === "overflow" || /image/i.test(failure.message));
  if (mayBeImages) givePathsOnly(tx, task, agent, failure);
  else if (failure.kind !== "overflow") return afterFailure(tx, task, step, failure);
  outsideOf(agent).id = null;
  return afterFailure(tx, task, step, { ...failure, kind: "transient" });
}

/**
 * On macOS a sandbox cannot start inside another, so an agent that has its own is left to that,
 * unless Muster's was asked for by name. This has not been run on macOS.
 */
export function sandboxFor(
  { hasOwnSandbox }: Pick<OutsideAgent, "hasOwnSandbox">,
  setting: Settings["sandbox"],
  platform: NodeJS.Platform,
): Settings["sandbox"] {
  return hasOwnSandbox && setting === "auto" && platform === "darwin" ? "off" : setting;
}

/** The shell that the agent's program starts from. It is closed with the turn. */
async function shellFor(agent: OutsideAgent, { lease, copy }: Step): Promise<Shell> {
  const { effects, run, settings } = lease;
  const sandbox = sandboxFor(agent, settings.sandbox, process.platform);
  if (sandbox === settings.sandbox) return copy.shell();
  await copy.closeShell();
  return copy.shell(await effects.shells(run, { ...settings, sandbox }, effects.folderOf(run)));
}

const SHOW_EVERY_MS = 1000;
const SHOWN_CHARACTERS = 300;
const LOGGED_CHARACTERS = 4000;

/** The engine's side of one turn of an outside agent: all that the driver reports is stored. */
class StoredTurn implements OutsideTurn {
  readonly role: Role;
  readonly effects: Effects;
  readonly run: Run;
  readonly task: string;
  readonly owner: string;
  readonly shell: Shell;
  readonly signal: AbortSignal;
  readonly saved: OutsideTurn["saved"];
  hasGivenImages = false;
  readonly #step: Step;
  readonly #lease: Lease;
  readonly #fault = new AbortController();
  /** The names of calls under way, by id. */
  readonly #open = new Map<string, string>();
  /** Calls whose refusal the agent knows the reason for. */
  readonly #explained = new Set<string>();
  readonly #refusals: string[] = [];
  #queue: Promise<unknown> = Promise.resolve();
  #listener = (): void => {};
  #hasNews = false;
  #isHeld = false;
  /** How much of the history the driver has been given. */
  #given: number;
  #images: Image[] = [];
  #saying = "";
  #shownAt = 0;
  #unlogged = NO_USAGE;
  #timedTo: number;

  constructor(step: Step, shell: Shell) {
    this.#step = step;
    this.#lease = step.lease;
    this.role = step.behaviour.role;
    this.effects = step.lease.effects;
    this.run = step.lease.run;
    this.task = step.lease.task.id;
    this.owner = ownerOf(step.lease);
    this.shell = shell;
    this.signal = AbortSignal.any([step.lease.signal, this.#fault.signal]);
    const { id, usd, told } = outsideOf(agentOf(step.lease.task, this.role));
    this.saved = id === null ? null : { id, usd };
    this.#given = told;
    this.#timedTo = this.effects.clock.steadyNow();
  }

  prompt(remembers: boolean): string {
    const { history } = this.#step.conversation;
    const told = this.#given;
    this.#given = history.length;
    this.#images = history.slice(remembers ? told : 0).flatMap(imagesOf);
    if (!remembers || told === 0) return wholePrompt(this.#step, told);
    return paragraphs(history[told - 1]?.role === "user" && GO_ON, toldSince(history, told));
  }

  takeImages(): Image[] {
    if (agentOf(this.#lease.task, this.role).getsPathsOnly) return [];
    this.hasGivenImages ||= this.#images.length > 0;
    return this.#images;
  }

  saveId(id: string): Promise<void> {
    return this.#record((_tx, _task, agent) => {
      const outside = outsideOf(agent);
      if (outside.id !== id) outside.usd = 0;
      outside.id = id;
    });
  }

  onNews(listener: () => void): void {
    this.#listener = listener;
    if (this.#hasNews) listener();
  }

  hear(): Promise<string | undefined> {
    this.#closeOpenCalls();
    this.#logSaying();
    return this.#inOrder(async () => {
      const name = await this.#step.behaviour.hearing(this.#lease, async (tx, task, hear) => {
        if (this.#isHeld || !isLive(agentOf(task, this.role).attempt)) return undefined;
        // So that an agent that only ever breaks off still meets the step limit.
        if (!this.#hasNews) agentOf(task, this.role).attempt.steps += 1;
        await this.tellRefusals(tx);
        return readyToCall(tx, task, this.#step, hear);
      });
      if (name === undefined) return undefined;
      await placeAttachments(this.#step);
      this.#hasNews = false;
      return this.prompt(true);
    });
  }

  permit(call: Call): Promise<"allow" | "deny" | "hold"> {
    const asking = { role: this.role, id: fingerprintOf(call), call };
    return this.#inOrder(async () => {
      if (this.#isHeld) return "hold";
      if ((await setUpFor(call, this.#step)) === "failed") this.#announce();
      const fresh = await ruleOn(this.#lease, asking, this.shell);
      const ruling = await this.#lease.write((tx, task) => {
        const agent = agentOf(task, this.role);
        if (outsideOf(agent).answered?.id === asking.id) this.#explained.add(asking.id);
        return isLive(agent.attempt) ? withKeptAnswer(tx, task, asking, fresh) : undefined;
      });
      if (ruling === undefined) return "deny";
      if (ruling.kind === "pass") return "allow";
      this.#isHeld = ruling.kind === "hold";
      if (this.#isHeld) return "hold";
      if (!this.#explained.has(asking.id)) {
        this.#explained.add(asking.id);
        const what = fenced(clip(call.command ?? call.tool, LOGGED_CHARACTERS));
        this.#refusals.push(`Muster refused this call:\n${what}\n${ruling.reason}`);
        this.#announce();
      }
      return "deny";
    });
  }

  said(text: string): void {
    this.#saying += text;
    const now = this.#lease.effects.clock.steadyNow();
    if (now - this.#shownAt < SHOW_EVERY_MS) return;
    this.#shownAt = now;
    const shown = this.#saying.slice(-SHOWN_CHARACTERS);
    this.#note((_tx, _task, agent) => this.#show(agent, { kind: "model", text: shown }));
  }

  callStarted({ id, name, text }: OutsideCall): void {
    this.#logSaying();
    const modelMs = this.takeModelMs();
    this.#open.set(id, name);
    this.#note(async (tx, task, agent) => {
      agent.attempt.steps += 1;
      agent.attempt.toolCalls += 1;
      await clearObstacles(tx, agent);
      this.#show(agent, { kind: "tool", name, text });
      tx.log(task, { kind: "tool-started", role: this.role, call: id, name, text, modelMs });
    });
  }

  callEnded(id: string, { text, isError }: { text: string; isError: boolean }): void {
    const name = this.#open.get(id);
    if (name === undefined) return;
    this.#open.delete(id);
    this.#timedTo = this.effects.clock.steadyNow();
    this.#note(async (tx, task, agent) => {
      this.#show(agent, { kind: "model", text: "" });
      const result = { isError, text: clip(text, 400) };
      tx.log(task, { kind: "tool-ended", role: this.role, call: id, name, ...result });
      if (await this.#isHearingDue(tx, task)) this.#announce();
    });
  }

  used(usage: Usage): void {
    this.#unlogged = addUsage(this.#unlogged, usage);
    this.#note((tx, _task, agent) => {
      charge(tx, agent, usage);
      outsideOf(agent).usd += usage.usd ?? 0;
    });
  }

  endProcesses(): Promise<void> {
    return this.#step.copy.closeShell();
  }

  /** For what comes from other processes, and with time. */
  lookForNews(): Promise<void> {
    return this.#record(async (tx, task) => {
      if (await this.#isHearingDue(tx, task)) this.#announce();
    });
  }

  /** What no event has told of yet. */
  get unloggedUsage(): Usage {
    return this.#unlogged;
  }

  /** The agent does not say when it calls its model, so that is all the time with no call open. */
  takeModelMs(): number {
    const from = this.#timedTo;
    this.#timedTo = this.effects.clock.steadyNow();
    return this.#open.size > 0 ? 0 : Math.round(this.#timedTo - from);
  }

  /** Waits until all is stored. */
  async finish(): Promise<void> {
    this.#closeOpenCalls();
    await this.#queue;
    this.signal.throwIfAborted();
  }

  async tellRefusals(tx: Transaction): Promise<void> {
    for (const text of this.#refusals.splice(0))
      await tx.append(this.#step.conversation, { role: "user", text });
  }

  async #isHearingDue(tx: Transaction, task: Task): Promise<boolean> {
    return (
      !isLive(agentOf(task, this.role).attempt) ||
      (await anyLimitReached(tx)) !== undefined ||
      progressOf(tx, task, this.#step).kind !== "go-on" ||
      (this.role === "worker" && (await tx.hasMessage(task, "urgent")))
    );
  }

  #announce(): void {
    if (this.#hasNews) return;
    this.#hasNews = true;
    this.#listener();
  }

  /** Any sign of work shows that the agent has what the driver was given. */
  #show(agent: Agent, activity: Activity): void {
    outsideOf(agent).told = this.#given;
    if (isLive(agent.attempt) && !this.#isHeld) agent.attempt.activity = activity;
  }

  #logSaying(): void {
    const text = clip(this.#saying.trim(), LOGGED_CHARACTERS);
    this.#saying = "";
    if (text === "") return;
    const usage = this.#unlogged;
    this.#unlogged = NO_USAGE;
    const reply = { role: this.role, text, usage, ms: this.takeModelMs() };
    this.#note((tx, task) => void tx.log(task, { kind: "reply", ...reply }));
  }

  #closeOpenCalls(): void {
    for (const id of this.#open.keys())
      this.callEnded(id, { text: "The turn ended with no result for this call.", isError: true });
  }

  /** Nobody waits for it: a failure reaches the driver through `signal`. */
  #note(body: (tx: Transaction, task: Task, agent: Agent) => Promise<void> | void): void {
    void this.#record(body);
  }

  #record(
    body: (tx: Transaction, task: Task, agent: Agent) => Promise<void> | void,
  ): Promise<void> {
    return this.#inOrder(() =>
      this.#lease.record((tx, task) => body(tx, task, agentOf(task, this.role))),
    );
  }

  #inOrder<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch((error: unknown) => this.#fault.abort(error));
    return result;
  }
}

// An outside agent's process does not outlast a hold. So it is told the person's answer in its next
// turn, and the answer is kept for when it asks for the same call again.

/** The same for a call that is made again, whatever id the agent then gives it. */
function fingerprintOf({ command, tool, input }: Call): string {
  return createHash("sha256")
    .update(JSON.stringify(command ?? [tool, input]))
    .digest("hex");
}

/**
 * Tells the agent what a person said of its held call. False, and parked, if that is still owed.
 */
async function tellAnswer(tx: Transaction, task: Task, step: Step): Promise<boolean> {
  const agent = agentOf(task, step.behaviour.role);
  if (agent.call?.state !== "held") return true;
  const { id, decision } = agent.call;
  const found = await tx.findDecision(decision);
  if (found?.closedAt === null) {
    park(tx, task, { on: "decision", id: decision });
    return false;
  }
  agent.call = null;
  const permission = readPermission(found?.answer ?? "");
  if (permission === undefined) return true;
  outsideOf(agent).answered = { id, decision };
  const text = paragraphs(
    "Your turn was ended, and this call of yours was not run, so that a person could be asked.",
    found?.text,
    permission.allowed
      ? "They allow it, once. Make exactly that call again, and carry on."
      : "They deny it. Carry on without it.",
    permission.reason && `They say: ${permission.reason}`,
  );
  await tx.append(step.conversation, { role: "user", text });
  return true;
}

/** A fresh ruling, with the kept answer if that is for this call. Consent is used up by it. */
async function withKeptAnswer(
  tx: Transaction,
  task: Task,
  asking: Asking,
  fresh: Ruling,
): Promise<Ruling> {
  const agent = agentOf(task, asking.role);
  const outside = outsideOf(agent);
  if (outside.answered?.id === asking.id) agent.call = { ...outside.answered, state: "held" };
  const ruling = await withAnswer(tx, task, asking, fresh);
  if (ruling.kind === "hold") return ruling;
  if (ruling.kind === "pass" && agent.call !== null) outside.answered = null;
  await dropHold(tx, agent);
  return ruling;
}
