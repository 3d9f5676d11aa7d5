import { expect, test } from "vitest";
import { Trail } from "../../src/cli/trail.ts";
import { event, run, terminal, USAGE } from "./views.ts";

const reply = (text) => event({ kind: "reply", role: "worker", text, usage: USAGE });
const read = event({ kind: "message-read", message: 1, text: "Why?" });
const tool = event({ kind: "tool-started", role: "worker", name: "read", text: "read a.js" });

function shown(events, view) {
  const trail = new Trail(terminal());
  return events.flatMap((each) => trail.linesOf(each, view)).map((line) => line.slice(10));
}

test("the reply to a person's message is shown whole, and later ones by their first line", () => {
  expect(shown([read, reply("Because:\n- **a**"), reply("Next\nstep")], run())).toEqual([
    "root  ✓ read your message: Why?",
    "root  replied:",
    "Because:",
    "",
    "- a",
    "root  Next",
  ]);
});

test("an answer that a follow-up overtakes is shown whole, and a remark before a call is not", () => {
  const question = run({ readOnly: true });
  expect(shown([reply("One\ntwo"), read], question).slice(1, -1)).toEqual([
    "root  replied:",
    "One",
    "two",
  ]);
  expect(shown([reply("One\ntwo"), tool, read], question)).toHaveLength(3);
});

test("a message is shown by its first line, so a command is shown as it was typed", () => {
  const text = "/mend a.js\n\nThe command /mend stands for the text below.";
  expect(shown([event({ kind: "message", from: "person", text })], run())).toEqual([
    "root  message from person: /mend a.js",
  ]);
});
