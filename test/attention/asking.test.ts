import { expect } from "vitest";
import { call, say, write } from "../support/model-server.ts";
import { needs } from "../support/needs.ts";
import { held, runInTerminal } from "../support/run-in-terminal.ts";

const { test } = needs("tmux");

const colour = { question: "Which colour?\nThink of dusk.", options: ["red", "blue"] };

test("a question is asked while another task lands, and earlier keys do not answer it", async () => {
  const { step, release } = held(write("b.txt", "B"));
  const tasks = ["a", "b"].map((id) => ({ id, title: `Do ${id}`, description: `Do ${id}.` }));
  const { keys, sees, screen, model } = await runInTerminal({
    root: [call("delegate", { tasks })],
    a: [call("ask", { ...colour, to: "product-thinker", recommended: "blue" })],
    b: [step],
  });
  keys("1", "Enter", "red");
  await sees(/Tab to answer d1\)> 1↵red/);
  keys("C-u");
  await sees(/^d1> *$/m);
  expect(screen()).toMatch(/for the product thinker.*dusk.*1\. red.*2\. blue \(recommended\)/s);
  release();
  await sees(/^d1>.*\bb +done/ms);
  keys("Enter", "tel", "Left", "a", "Enter");
  await sees(/exit 0/);
  expect(model.of("a")[1].news).toMatch(/\bteal\b/);
});

test("a refused answer is asked again, and a decision answered elsewhere goes away", async () => {
  const files = { "package.json": JSON.stringify({ scripts: { test: "exit 1" } }) };
  const { keys, sees, screen, json } = await runInTerminal(
    { root: [write("a.txt", "A"), say("Wrote it.")] },
    "--setup ''",
    files,
  );
  await sees(/^d1>/m);
  keys("Enter", "sure", "Enter");
  await sees(/This decision takes fix.*^d1>/ms);
  keys("fi");
  await json(["answer", "d1", "waive"]);
  await sees(/d1 answered: waive.*exit 0/s);
  expect(screen()).not.toContain("d1>");
});

test("Ctrl-C leaves the decision open, and a resume asks it again", async () => {
  const { keys, sees, model } = await runInTerminal({ root: [call("ask", colour), say("Noted.")] });
  await sees(/^d1>/m);
  keys("C-c");
  await sees(/exit 130/);
  keys("m resume", "Enter");
  await sees(/exit 130.*^d1>/ms);
  keys("2", "Enter");
  await sees(/exit 0/);
  expect(model.of("root")[1].news).toMatch(/blue/);
});

test("a job in the background does not ask, and exits 4", async () => {
  const { sees, screen } = await runInTerminal({ root: [call("ask", colour)] }, "&");
  await sees(/exit 4/);
  expect(screen()).toContain("muster answer d1");
});
