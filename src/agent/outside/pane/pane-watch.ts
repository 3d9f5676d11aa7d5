import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { text } from "node:stream/consumers";
import { z } from "zod";
import type { OutsideTurn, TurnEnding } from "../../../effects.ts";
import { jsonOf } from "../../../json.ts";
import { readHookEvent } from "../../../panes/hook-events.ts";
import type { PaneState } from "../../../panes/record.ts";
import { firstLine, tail } from "../../../text.ts";
import { failureIn } from "../acp/failure.ts";
import type { HookInput } from "./hook-socket.ts";
import type { TaskPane } from "./task-pane.ts";
import type { TmuxPane } from "./tmux-pane.ts";

const POLL_MS = 1000;
/** While the screen is about to change: a prompt has been announced, or the turn has ended. */
const QUICK_POLL_MS = 250;
/** An announced prompt that no poll has seen by now was answered between two of them. */
const PROMPT_SHOWN_WITHIN_MS = 5000;
const SHOWN_CHARACTERS = 600;

export type Watched = TurnEnding | { kind: "died"; screen: string; tookPrompt: boolean };

/** Follows one run of a program, by its hooks and its screen, until its turn is over. */
export class PaneWatch {
  readonly #turn: OutsideTurn;
  readonly #stored: TaskPane;
  readonly #heard: HookInput[] = [];
  #wake = new AbortController();
  #hasNews = false;
  #phase: Phase = "starting";
  /** When a hook last said that it works or asks. */
  #heardAt = 0;
  /** The hook for the last prompt that it took. */
  #prompt: HookInput | undefined;
  #conversation: string | undefined;
  #ending: TurnEnding | undefined;
  #screen = { text: "", since: 0 };

  constructor(turn: OutsideTurn, stored: TaskPane) {
    this.#turn = turn;
    this.#stored = stored;
    turn.onNews(() => {
      this.#hasNews = true;
      this.#wake.abort();
    });
  }

  readonly hear = (input: HookInput): void => {
    this.#heard.push(input);
    this.#wake.abort();
  };

  async untilOver(pane: TmuxPane): Promise<Watched> {
    const { signal, effects } = this.#turn;
    const { clock } = effects;
    const wake = (): void => this.#wake.abort();
    signal.addEventListener("abort", wake, { once: true });
    this.#screen.since = clock.steadyNow();
    for (let polledAt = clock.steadyNow(); ; ) {
      this.#wake = new AbortController();
      signal.throwIfAborted();
      for (const input of this.#heard.splice(0)) await this.#apply(input);
      // News is told by starting the program again, in a turn of its own.
      if (this.#hasNews) return this.#ending ?? { kind: "cut-short" };
      const isQuick = this.#phase === "asking" || this.#phase === "ended";
      const dueAt = polledAt + (isQuick ? QUICK_POLL_MS : POLL_MS);
      if (clock.steadyNow() < dueAt)
        await clock.sleep(dueAt - clock.steadyNow(), this.#wake.signal);
      else {
        const watched = await this.#poll(pane);
        if (watched !== undefined && this.#heard.length === 0) return watched;
        polledAt = clock.steadyNow();
      }
    }
  }

  async #apply(input: HookInput): Promise<void> {
    const event = readHookEvent(input);
    if (event === undefined) return;
    const { to, detail = "", conversation, subagent, lastMessage = "" } = event;
    const name = input.hook_event_name;
    if (name === "StopFailure" && subagent === undefined)
      return this.#fail(`${input.last_assistant_message ?? "Its turn failed."} (${input.error})`);
    if (name === "Stop")
      return this.#end(to === "done" ? "ended" : "lingering", {
        kind: "report",
        text: lastMessage,
      });
    // The rest is for the poll to find. A notification repeats a prompt, perhaps an answered one.
    if ((to !== "working" && to !== "blocked") || /^(Notification|StopFailure)$/.test(name)) return;

    this.#phase = to === "blocked" ? "asking" : "working";
    this.#heardAt = this.#turn.effects.clock.steadyNow();
    this.#ending = undefined;
    await this.#stored.see(to, detail, { source: "report", subagent });
    if (name === "UserPromptSubmit") await this.#tookPrompt(input, conversation);
    else this.#logCall(input);
  }

  #end(phase: Phase, ending: TurnEnding): void {
    this.#phase = phase;
    this.#ending = ending;
  }

  #fail(words: string): void {
    const failure = failureIn(words, this.#turn.effects.clock.now());
    this.#end("ended", { kind: "failure", failure });
  }

  async #tookPrompt(input: HookInput, conversation: string | undefined): Promise<void> {
    this.#prompt = input;
    if (conversation !== undefined && conversation !== this.#conversation)
      await this.#turn.saveId(conversation);
    this.#conversation = conversation;
    // From this sign of work on, the prompt is not given again.
    this.#turn.said("");
  }

  #logCall(input: HookInput): void {
    const { hook_event_name: event, tool_use_id: id, tool_name: name = "tool", error } = input;
    if (id === undefined) return;
    if (event === "PreToolUse") {
      const { command, file_path } = input.tool_input ?? {};
      const text = firstLine(command ?? file_path ?? JSON.stringify(input.tool_input ?? {}));
      this.#turn.callStarted({ id, name, text });
    } else if (event.startsWith("PostToolUse")) {
      const text = error ?? JSON.stringify(input.tool_response ?? "");
      this.#turn.callEnded(id, { text, isError: error !== undefined });
    }
  }

  async #poll(pane: TmuxPane): Promise<Watched | undefined> {
    const { state, text } = await pane.look();
    const now = this.#turn.effects.clock.steadyNow();
    if (text !== this.#screen.text) this.#screen = { text, since: now };
    const wasShown = state === "blocked" || now - this.#heardAt >= PROMPT_SHOWN_WITHIN_MS;
    if (this.#phase === "asking" && wasShown) this.#phase = "working";
    if (this.#phase === "working" && state !== "working" && this.#prompt !== undefined) {
      const error = await errorInTranscript(this.#prompt);
      if (error !== undefined) this.#fail(error);
    }
    const screen = wordsOn(text);
    // A hook runs before the screen is redrawn, and is as much a sign of life.
    const stillMs = now - Math.max(this.#screen.since, this.#heardAt);
    const look = { state, isBlank: screen === "", stillMs };
    const to = polledState(this.#phase, look);
    if (to === "unknown") return undefined;
    const isOver = await this.#stored.see(to, `its screen says "${screen}"`, { source: "poll" });
    if (!isOver) return undefined;
    return this.#ending ?? { kind: "died", screen, tookPrompt: this.#phase !== "starting" };
  }
}

/** The end of a screen as one line, without the boxes drawn on it. */
function wordsOn(screen: string): string {
  return tail(screen.replace(/[\s\u2500-\u259f\u2800-\u28ff]+/g, " ").trim(), SHOWN_CHARACTERS);
}

/** A program at work redraws a timer every second, so a screen this still is not at work. */
const STILL_MS = 3000;
/** For what may be no more than slow: a start, or a job in the background. */
const LONG_STILL_MS = 60_000;

/**
 * How far a turn has come, by the agent's hooks.
 * - `asking`: it has announced a prompt, which the screen has not shown yet.
 * - `lingering`: it has replied, and has jobs in the background that may wake it.
 */
type Phase = "starting" | "working" | "asking" | "lingering" | "ended";

interface Look {
  state: PaneState;
  isBlank: boolean;
  /** How long the screen has not changed. */
  stillMs: number;
}

/**
 * What a poll finds. Only a hook can end a turn. An agent that rests without one is at a dialog, or
 * a person interrupted it, and either way it waits for a person.
 */
export function polledState(phase: Phase, { state, isBlank, stillMs }: Look): PaneState {
  if (state === "gone") return "gone";
  const isStill = stillMs >= STILL_MS;
  const isLongStill = stillMs >= LONG_STILL_MS;
  const isBusy = state === "working" && !isStill;
  switch (phase) {
    case "starting": {
      const isDialog = isStill && !isBlank && state !== "idle" && state !== "working";
      return isDialog || isLongStill ? "blocked" : "unknown";
    }
    case "asking":
      return "unknown";
    case "working":
      if (isBusy) return "working";
      return (state === "working" ? isLongStill : isStill) ? "blocked" : "unknown";
    case "lingering":
      return isLongStill ? "done" : "unknown";
    case "ended":
      // One of the user's own hooks may be setting it going again.
      return isBusy ? "working" : "done";
  }
}

const TAIL_BYTES = 64 * 1024;

const failedTurn = z.object({
  payload: z.object({
    type: z.literal("task_complete"),
    turn_id: z.string(),
    error: z.object({ message: z.string() }),
  }),
});

/** Codex runs no hook when a turn fails. It says so only in the transcript that hooks name. */
async function errorInTranscript(prompt: HookInput): Promise<string | undefined> {
  const { transcript_path: path, turn_id: turn } = prompt;
  if (path === undefined || turn === undefined) return undefined;
  const lines = (await tailOf(path).catch(() => "")).split("\n");
  return lines
    .map((line) => failedTurn.safeParse(jsonOf(line)).data?.payload)
    .find((payload) => payload?.turn_id === turn)?.error.message;
}

async function tailOf(path: string): Promise<string> {
  const file = await stat(path);
  if (!file.isFile()) return "";
  return text(createReadStream(path, { start: Math.max(0, file.size - TAIL_BYTES) }));
}
