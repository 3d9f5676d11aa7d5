import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Prompt } from "../../src/cli/prompt.ts";
import { LiveRegion } from "../../src/cli/terminal/live-region.ts";
import { decision, run, terminal } from "./views.ts";

// The real keyboard is tried in typing.test.ts. Here the moments between keys must be exact.
const keyboard = vi.hoisted(() => ({ listener: undefined, hangUp: vi.fn() }));
vi.mock("../../src/cli/terminal/keyboard.ts", () => ({
  hangUp: keyboard.hangUp,
  Keyboard: class {
    isHeld = true;
    constructor(_screen, listener) {
      keyboard.listener = listener;
    }
    close() {
      keyboard.listener = undefined;
    }
  },
}));

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const type = (text) => keyboard.listener.onStroke({ kind: "text", text });
const enter = () => keyboard.listener.onStroke({ kind: "enter" });
const pause = () => vi.advanceTimersByTimeAsync(2000);

function promptFor(view, send = vi.fn()) {
  const screen = { ...terminal(), rows: 24, canRedraw: true, write() {} };
  const region = new LiveRegion(screen, { lines: () => [] });
  return new Prompt({ muster: { send }, region, screen, takesMessages: true }, view);
}

test("a delivery gets the keyboard once a begun message rests, and the message is kept", async () => {
  const prompt = promptFor(run());
  type("half");
  prompt.update(run({ isDelivering: true }));
  type(" more");
  await pause();
  expect(keyboard.listener).toBeUndefined();
  prompt.update(run());
  expect(prompt.line().text).toBe("> half more");
});

test("a message to a fleet leaves the keyboard to its push", async () => {
  const heldDuringSend = [];
  const send = vi.fn(() => heldDuringSend.push(keyboard.listener !== undefined));
  promptFor(run({ onFleet: true }), send);
  type("go on");
  enter();
  await pause();
  expect(heldDuringSend).toEqual([false]);
  expect(keyboard.listener).toBeDefined();
});

test("the rest of an answer to a decision that closes meanwhile does not become a message", async () => {
  const send = vi.fn();
  const prompt = promptFor(run({ decisions: [decision()] }), send);
  await pause();
  type("do not ");
  prompt.update(run());
  type("drop the table");
  enter();
  await pause();
  type("hello");
  enter();
  await pause();
  expect(send.mock.calls).toEqual([[{ task: "k3f9/root", text: "hello" }]]);
});

test("a message that an interrupt cuts off on its way is given back", async () => {
  let abort: (error: Error) => void;
  const send = vi.fn(() => new Promise((_, reject) => (abort = reject)));
  const prompt = promptFor(run(), send);
  type("go on");
  enter();
  await pause();
  prompt.close();
  const unsent = prompt.unsent();
  abort(new Error("Muster was closed."));
  expect(await unsent).toEqual([{ task: "root", text: "go on" }]);
});

test("Ctrl-D leaves at an empty answer, and not at a message", async () => {
  const press = () => keyboard.listener.onStroke({ kind: "key", key: { ctrl: true, name: "d" } });
  const prompt = promptFor(run());
  press();
  expect(keyboard.hangUp).not.toHaveBeenCalled();
  prompt.update(run({ decisions: [decision()] }));
  await pause();
  press();
  expect(keyboard.hangUp).toHaveBeenCalledOnce();
});
