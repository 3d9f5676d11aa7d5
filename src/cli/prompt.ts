import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import { oneLine } from "../printable.ts";
import type { Muster } from "../views/api.ts";
import type { DecisionView, RunView } from "../views/views.ts";
import { OpenDecisions } from "./open-decisions.ts";
import { addressed, Outbox } from "./outbox.ts";
import { renderAsking } from "./render/decisions.ts";
import type { TypedMessage } from "./render/unsent.ts";
import { hangUp, Keyboard, type Stroke } from "./terminal/keyboard.ts";
import { LineEditor } from "./terminal/line-editor.ts";
import type { InputLine, LiveRegion } from "./terminal/live-region.ts";
import type { Output } from "./terminal/output.ts";
import { cut, widthOf, wrap } from "./terminal/wrap.ts";

/** How long the keyboard must have rested, so that earlier typing cannot land in the wrong place. */
const REST_MS = { beforeAsking: 500, beforeLending: 1000, beforeLeaving: 3000 };

interface PromptParts {
  muster: Muster;
  region: LiveRegion;
  screen: Output;
  /** Without this, the keyboard is taken only while a decision is open. */
  takesMessages: boolean;
}

/**
 * The line that a person types on while a run is followed: a message, or the answer to one open
 * decision. Each has a text of its own, so that one is never taken for the other.
 */
export class Prompt {
  readonly #parts: PromptParts;
  readonly #message = new LineEditor();
  readonly #answer = new LineEditor();
  readonly #decisions: OpenDecisions;
  readonly #outbox: Outbox;
  #run: RunView;
  #keyboard: Keyboard | undefined;
  #asked: DecisionView | undefined;
  /** The person has turned from the open decisions, to write a message. */
  #hasTurnedAway = false;
  /** Set while a decision waits for the keyboard to rest, before it is asked. */
  #resting: NodeJS.Timeout | undefined;
  /** Set from a stroke until the keyboard has rested. */
  #typing: NodeJS.Timeout | undefined;
  #struckAt = 0;
  /** The decision closed in the middle of its answer, whose rest must not become a message. */
  #dropsKeys = false;
  /** A message to a fleet is being sent, for which git pushes to the remote. */
  #isPushing = false;
  #isAnswering = false;
  #isClosed = false;

  constructor(parts: PromptParts, run: RunView) {
    this.#parts = parts;
    this.#decisions = new OpenDecisions(parts.muster);
    this.#outbox = new Outbox(parts.muster, {
      onSending: () => this.#setPushing(this.#run.onFleet),
      onSettled: () => this.#setPushing(false),
      onRefused: (error, typed) => this.#takeBack(error, typed),
    });
    this.#run = run;
    this.update(run);
  }

  update(run: RunView): void {
    this.#run = run;
    if (this.#isClosed || this.#isAnswering) return;
    const open = this.#open;
    if (this.#asked && !open.some(({ id }) => id === this.#asked?.id)) {
      this.#dropsKeys = this.#answer.text !== "" && this.#typing !== undefined;
      this.#turnTo(undefined);
    }
    if (open.length === 0) this.#hasTurnedAway = false;
    if (this.#wantsKeyboard()) this.#takeKeyboard();
    else this.#releaseKeyboard();
    if (open.length > 0 && this.#asked === undefined) this.#askAfterRest();
  }

  /** Undefined while there is nothing to type on. */
  line(): InputLine | undefined {
    if (!this.#keyboard?.isHeld || !(this.#asked || this.#parts.takesMessages)) return undefined;
    const { style, columns } = this.#parts.screen;
    const label = this.#label();
    const room = Math.max(1, columns - label.length - 1);
    const { before, after } = this.#editor.visible(room);
    const hint = this.#asked || before || after ? "" : style.dim(cut(this.#hint(), room));
    const paint = this.#open.length > 0 ? style.yellow : style.cyan;
    return { text: paint(label) + before + after + hint, column: widthOf(label + before) };
  }

  /**
   * For a run that has stopped moving. A person in the middle of a message may finish it, or else
   * its rest would go to their shell. True if a message was sent since the last call.
   */
  async settle(): Promise<boolean> {
    const isTyping = (): boolean =>
      this.#message.text !== "" && performance.now() - this.#struckAt < REST_MS.beforeLeaving;
    while (!this.#isClosed && isTyping()) await sleep(50);
    return this.#outbox.settle();
  }

  /** What was typed as a message, and not sent. */
  async unsent(): Promise<TypedMessage[]> {
    const refused = await this.#outbox.refused();
    const draft = this.#message.text.trim();
    return [...refused, ...(draft === "" ? [] : [addressed(draft, this.#run)])];
  }

  close(): void {
    this.#isClosed = true;
    this.#releaseKeyboard();
    clearTimeout(this.#typing);
  }

  get #open(): DecisionView[] {
    return this.#decisions.of(this.#run);
  }

  get #editor(): LineEditor {
    return this.#asked ? this.#answer : this.#message;
  }

  #label(): string {
    const open = this.#open;
    if (this.#asked === undefined)
      return open[0] ? `message (Tab to answer ${open[0].id})> ` : "> ";
    return `${this.#asked.id}${open.length > 1 ? ` (Tab for ${open.length - 1} more)` : ""}> `;
  }

  #hint(): string {
    return this.#run.tasks.length > 1
      ? "Type a message to root, or start it with @task, and press Enter"
      : "Type a message to the agent, and press Enter";
  }

  /** A passphrase that ssh or a hook asks for must not be read here, and sent to a model. */
  #wantsKeyboard(): boolean {
    if (this.#isPushing) return false;
    if (this.#open.length > 0) return true;
    const isMidMessage = this.#message.text !== "" && this.#typing !== undefined;
    return this.#parts.takesMessages && (!this.#run.isDelivering || isMidMessage);
  }

  #takeKeyboard(): void {
    const { screen, region } = this.#parts;
    this.#keyboard ??= new Keyboard(screen, {
      onStroke: (stroke) => this.#onStroke(stroke),
      onSuspend: () => region.erase(),
    });
  }

  #releaseKeyboard(): void {
    clearTimeout(this.#resting);
    this.#keyboard?.close();
    this.#resting = undefined;
    this.#keyboard = undefined;
  }

  #onStroke(stroke: Stroke): void {
    this.#struckAt = performance.now();
    clearTimeout(this.#typing);
    this.#typing = setTimeout(() => this.#onRest(), REST_MS.beforeLending);
    if (this.#dropsKeys) this.#dropsKeys = stroke.kind !== "enter";
    else if (this.#asked || this.#parts.takesMessages) this.#act(stroke);
    this.#resting?.refresh();
    this.update(this.#run);
    this.#parts.region.draw();
  }

  #onRest(): void {
    this.#typing = undefined;
    this.#dropsKeys = false;
    this.update(this.#run);
  }

  #act(stroke: Stroke): void {
    if (this.#asked && this.#answer.text === "" && isEndOfInput(stroke)) hangUp();
    else if (stroke.kind === "text") this.#editor.insert(stroke.text);
    else if (stroke.kind === "key") this.#editor.press(stroke.key);
    else if (stroke.kind === "tab") this.#turnToNext();
    else if (this.#asked) void this.#sendAnswer(this.#asked);
    else this.#sendMessage();
  }

  /** A decision never takes the line from a message that has been begun. */
  #askAfterRest(): void {
    this.#resting ??= setTimeout(() => {
      this.#resting = undefined;
      const isFree = !this.#asked && !this.#hasTurnedAway && this.#message.text.trim() === "";
      if (isFree && this.#keyboard?.isHeld) this.#turnTo(this.#open[0]);
    }, REST_MS.beforeAsking);
  }

  /** Each open decision in turn, and then the message. */
  #turnToNext(): void {
    const targets = this.#parts.takesMessages ? [...this.#open, undefined] : this.#open;
    if (this.#isAnswering || targets.length < 2) return;
    const position = targets.findIndex((target) => target?.id === this.#asked?.id);
    this.#turnTo(targets[(position + 1) % targets.length]);
    this.#hasTurnedAway = this.#asked === undefined;
  }

  #turnTo(decision: DecisionView | undefined): void {
    const { region, screen } = this.#parts;
    this.#answer.clear();
    this.#asked = decision;
    if (decision) this.#dropsKeys = false;
    region.holdBelow(decision && ["", ...renderAsking(decision, screen)]);
    region.draw();
  }

  async #sendAnswer(decision: DecisionView): Promise<void> {
    const typed = this.#answer.text.trim();
    if (this.#isAnswering) return;
    this.#answer.clear();
    if (typed === "") return;
    this.#isAnswering = true;
    try {
      await this.#decisions.answer(decision, typed);
    } catch (error) {
      this.#complain(error);
    }
    this.#isAnswering = false;
    this.update(this.#run);
  }

  #sendMessage(): void {
    const typed = this.#message.text.trim();
    this.#message.clear();
    this.#hasTurnedAway = false;
    if (typed !== "") this.#outbox.send(typed, this.#run);
  }

  /** A message that is refused comes back to the line, unless another has been begun. */
  #takeBack(error: unknown, typed: string): boolean {
    this.#complain(error);
    const isFree = this.#message.text === "";
    if (isFree) this.#message.insert(typed);
    return isFree;
  }

  #setPushing(isPushing: boolean): void {
    this.#isPushing = isPushing;
    this.update(this.#run);
  }

  #complain(error: unknown): void {
    const { region, screen } = this.#parts;
    for (const line of wrap("  ", oneLine(messageOf(error)), screen))
      region.printAboveInput(screen.style.red(line));
  }
}

function isEndOfInput(stroke: Stroke): boolean {
  return stroke.kind === "key" && stroke.key.ctrl === true && stroke.key.name === "d";
}
