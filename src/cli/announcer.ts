import { isDeepStrictEqual } from "node:util";
import type { Environment } from "../environment.ts";
import { HerdrReporter, type OwnState, statusSequence } from "../panes/own-state.ts";
import { firstLine } from "../text.ts";
import type { RunStatus, RunView } from "../views/views.ts";
import type { Output } from "./terminal/output.ts";

/** At three bytes a character, this keeps within the 2048 that OSC 7501 allows. */
const MAX_MESSAGE = 300;

const STATE_OF_RUN: Record<RunStatus, OwnState["state"]> = {
  running: "working",
  waiting: "blocked",
  done: "done",
  failed: "error",
  limited: "error",
  stopped: "idle",
  interrupted: "idle",
};

export function ownStateOf({ status, title, decisions: [owed] }: RunView): OwnState {
  if (owed === undefined || (status !== "running" && status !== "waiting")) {
    return { state: STATE_OF_RUN[status], message: firstLine(title, MAX_MESSAGE) };
  }
  const kind = owed.kind === "permission" || owed.kind === "auth" ? owed.kind : "question";
  return { state: "blocked", kind, message: firstLine(owed.text, MAX_MESSAGE) };
}

/** Tells the terminal, and herdr, the state of the run that is being followed. */
export class Announcer {
  readonly #screen: Output;
  readonly #env: Environment;
  readonly #herdr: HerdrReporter;
  #last: OwnState | undefined;

  constructor(screen: Output, env: Environment) {
    this.#screen = screen;
    this.#env = env;
    this.#herdr = new HerdrReporter(env);
  }

  update(run: RunView): void {
    const state = ownStateOf(run);
    if (isDeepStrictEqual(state, this.#last)) return;
    this.#last = state;
    if (this.#screen.canRedraw) this.#screen.write(statusSequence(state, this.#env));
    this.#herdr.report(state);
  }

  /** A terminal drops `working` and `blocked` by itself when the program exits. */
  close(): Promise<void> {
    return this.#herdr.release();
  }
}
