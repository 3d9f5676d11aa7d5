import type { Lease } from "../engine/lease.ts";
import type { OutsideCall, OutsideTurn } from "../engine/outside-agent.ts";
import { closeShellIn, type Place } from "../engine/places.ts";
import { addUsage, NO_USAGE, type Usage } from "../model/usage.ts";
import { charge } from "../plan/attempts.ts";
import { limitReached } from "../plan/limits.ts";
import type { Call } from "../policy/ruling.ts";
import { type Agent, outsideOf } from "../records/agent.ts";
import { type Activity, isLive } from "../records/attempt.ts";
import type { Role } from "../records/event.ts";
import { agentOf, type Task } from "../records/task.ts";
import type { Shell } from "../shell/shell.ts";
import type { Transaction } from "../store/transaction.ts";
import { clip, fenced, paragraphs } from "../text.ts";
import { clearObstacles } from "./obstacles.ts";
import { fingerprintOf, withKeptAnswer } from "./outside-permission.ts";
import { GO_ON, toldSince, wholePrompt } from "./outside-prompt.ts";
import { ruleOn } from "./permission.ts";
import { progressOf, readyToCall } from "./ready.ts";
import type { Turn } from "./turn.ts";

const SHOW_EVERY_MS = 1000;
const SHOWN_CHARACTERS = 300;
const LOGGED_CHARACTERS = 4000;

/** The engine's side of one turn of an outside agent: all that the driver reports is stored. */
export class StoredTurn implements OutsideTurn {
  readonly role: Role;
  readonly place: Place;
  readonly shell: Shell;
  readonly signal: AbortSignal;
  readonly saved: OutsideTurn["saved"];
  readonly #turn: Turn;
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
  #saying = "";
  #shownAt = 0;
  #unlogged = NO_USAGE;

  constructor(turn: Turn, shell: Shell) {
    this.#turn = turn;
    this.#lease = turn.lease;
    this.role = turn.duties.role;
    this.place = turn.place;
    this.shell = shell;
    this.signal = AbortSignal.any([turn.lease.signal, this.#fault.signal]);
    const { id, usd, told } = outsideOf(agentOf(turn.lease.task, this.role));
    this.saved = id === null ? null : { id, usd };
    this.#given = told;
  }

  prompt(remembers: boolean): string {
    const { conversation, duties } = this.#turn;
    const { history } = conversation;
    const told = this.#given;
    this.#given = history.length;
    if (!remembers || told === 0) return wholePrompt(conversation, duties, told);
    return paragraphs(history[told - 1]?.role === "user" && GO_ON, toldSince(history, told));
  }

  saveId(id: string): Promise<void> {
    return this.#record((_tx, _task, agent) => {
      const outside = outsideOf(agent);
      if (outside.id !== id) Object.assign(outside, { id, usd: 0 });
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
      const name = await this.#turn.duties.hearing(this.#lease, async (tx, task, hear) => {
        if (this.#isHeld || !isLive(agentOf(task, this.role).attempt)) return undefined;
        // So that an agent that only ever breaks off still meets the step limit.
        if (!this.#hasNews) agentOf(task, this.role).attempt.steps += 1;
        await this.tellRefusals(tx);
        return readyToCall(tx, task, this.#turn, hear);
      });
      if (name === undefined) return undefined;
      this.#hasNews = false;
      return this.prompt(true);
    });
  }

  permit(call: Call): Promise<"allow" | "deny" | "hold"> {
    const asking = { role: this.role, id: fingerprintOf(call), call };
    return this.#inOrder(async () => {
      if (this.#isHeld) return "hold";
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
    const now = this.#lease.engine.clock.now();
    if (now - this.#shownAt < SHOW_EVERY_MS) return;
    this.#shownAt = now;
    const shown = this.#saying.slice(-SHOWN_CHARACTERS);
    this.#note((_tx, _task, agent) => this.#show(agent, { kind: "model", text: shown }));
  }

  callStarted({ id, name, text }: OutsideCall): void {
    this.#logSaying();
    this.#open.set(id, name);
    this.#note(async (tx, task, agent) => {
      agent.attempt.steps += 1;
      agent.attempt.toolCalls += 1;
      await clearObstacles(tx, agent);
      this.#show(agent, { kind: "tool", name, text });
      tx.log(task, { kind: "tool-started", role: this.role, call: id, name, text });
    });
  }

  callEnded(id: string, { text, isError }: { text: string; isError: boolean }): void {
    const name = this.#open.get(id);
    if (name === undefined) return;
    this.#open.delete(id);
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
    return closeShellIn(this.place);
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

  /** Waits until all is stored. */
  async finish(): Promise<void> {
    this.#closeOpenCalls();
    await this.#queue;
    this.signal.throwIfAborted();
  }

  async tellRefusals(tx: Transaction): Promise<void> {
    for (const text of this.#refusals.splice(0))
      await tx.append(this.#turn.conversation, { role: "user", text });
  }

  async #isHearingDue(tx: Transaction, task: Task): Promise<boolean> {
    return (
      !isLive(agentOf(task, this.role).attempt) ||
      limitReached(tx.run, tx.terms.settings, tx.now) !== undefined ||
      progressOf(tx, task, this.#turn).kind !== "go-on" ||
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
    this.#note((tx, task) => void tx.log(task, { kind: "reply", role: this.role, text, usage }));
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
