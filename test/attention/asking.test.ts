import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { call, say, startModel, write } from "../support/model-server.ts";
import { builtCli, makeMuster, until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";

const { test } = needs("tmux");

const colour = { question: "Which colour?\nThink of dusk.", options: ["red", "blue"] };

/** Types `muster run` into a shell in a tmux of its own. */
async function runInTerminal(scripts, rest = "", files?: object) {
  const model = await startModel(scripts);
  const checkout = makeMuster(files);
  const { root, top, env } = checkout;
  const tmux = (...args) =>
    execFileSync("tmux", ["-S", join(root, "tmux"), "-f", "/dev/null", ...args], {
      env,
    }).toString();
  tmux("new-session", "-d", "-x", "100", "-y", "50", "-c", top, "bash --norc");
  onTestFinished(() => void tmux("kill-server"));
  const keys = (...names) => tmux("send-keys", ...names);
  const screen = () => tmux("capture-pane", "-p", "-J");
  const sees = (pattern) =>
    until(pattern, () => pattern.test(screen())).catch(() => expect(screen()).toMatch(pattern));
  const flags = `--model ${model.name} --base-url ${model.url} --no-review --sandbox off`;
  keys(`m() { node ${builtCli()} "$@"; echo "exit $?"; }; m run Paint ${flags} ${rest}`, "Enter");
  return { ...checkout, model, keys, screen, sees };
}

test("a question is asked while another task lands, and earlier keys do not answer it", async () => {
  let release: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const tasks = ["a", "b"].map((id) => ({ id, title: `Do ${id}`, description: `Do ${id}.` }));
  const { keys, sees, screen, model } = await runInTerminal({
    root: [call("delegate", { tasks })],
    a: [call("ask", { ...colour, to: "product-thinker", recommended: "blue" })],
    b: [() => released.then(() => write("b.txt", "B"))],
  });
  keys("1", "Enter", "red");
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
