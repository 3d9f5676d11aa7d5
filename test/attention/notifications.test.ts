import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { send } from "../../src/attention/sender.ts";
import { notify } from "../../src/operations/notify.ts";
import { makeLibrary } from "../support/library.ts";
import { bash, call, say, startModel } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { tempFolder } from "../support/temp.ts";

const ask = call("ask", { question: "Which colour?", to: "product-thinker", options: ["red"] });
const ending = { event: "run-ended", to: "facilitator", title: "-t", text: "<b>$(x)\\n&" };

function recipient() {
  const file = join(tempFolder(), "told");
  const lines = () => (existsSync(file) ? readFileSync(file, "utf8").split("\n").slice(0, -1) : []);
  const told = async (count) => {
    await until(`${count} were sent`, () => lines().length >= count);
    return lines().map((line) => JSON.parse(line));
  };
  return { command: `cat >> ${file}`, told };
}

async function commandWith(scripts) {
  const model = await startModel(scripts);
  const run = ["run", "Paint it", "--model", model.name, "--base-url", model.url, "--no-review"];
  return { ...makeMuster(), run: [...run, "--sandbox", "off"] };
}

test("a decision goes to its addressee, and a stop to the facilitator", async () => {
  const { json, run, top } = await commandWith({ root: [ask] });
  const [facilitator, thinker] = [recipient(), recipient()];
  const flags = ["--notify", facilitator.command, "--notify-product-thinker", thinker.command];
  await json([...run, ...flags], 4);
  await json(["stop"]);
  expect(await facilitator.told(1)).toMatchObject([{ event: "run-ended", status: "stopped" }]);
  expect(await thinker.told(1)).toMatchObject([
    { event: "decision", id: "d1", text: "Which colour?", checkout: top, link: null },
  ]);
});

test("a command that is still running when the run exits goes on, and tells of a limit", async () => {
  const { json, run, root } = await commandWith({ root: [bash("true"), say("Done.")] });
  const { command, told } = recipient();
  const slow = `until [ -e ${root}/go ]; do sleep 0.05; done; ${command}`;
  await json([...run, "--max-tokens", "1", "--notify", slow], 3);
  writeFileSync(join(root, "go"), "");
  expect(await told(1)).toMatchObject([{ status: "limited" }]);
});

// Run from source there is no command to start, so the news stays unsent, as after a crash.
test("unsent news is sent once by racing senders, and a failure becomes a notice", async () => {
  const { run, muster, env, events } = await makeLibrary({ root: [ask] });
  const { command, told } = recipient();
  const { run: id } = await run({ notify: `${command}; pwd >&2; exit 7` });
  await muster.stop();
  await Promise.all([notify(id, env), notify(id, env), notify(id, env)]);
  expect((await told(2)).map(({ event }) => event).sort()).toEqual(["decision", "run-ended"]);
  const text = expect.stringContaining(`exited with 7. ${env.MUSTER_HOME}`);
  expect(await events("notice")).toMatchObject([{ text }, { text }]);
});

test("any later command sends what a crash left unsent", async () => {
  const { run, env } = await makeLibrary({ root: [ask] });
  const { command, told } = recipient();
  await run({ notify: command });
  const { DatabaseSync } = await import("@photostructure/sqlite");
  const store = new DatabaseSync(join(env.MUSTER_HOME, "store.db"), { timeout: 5000 });
  store.exec("update cursors set moved_at = 0");
  store.close();
  await makeMuster().muster(["inbox", "--all"], { env });
  expect(await told(1)).toMatchObject([{ id: "d1" }]);
});

test("a command that never ends is ended", async () => {
  const sending = { settings: { notify: "sleep 300" }, home: tempFolder(), limitMs: 50 };
  const env = { PATH: process.env.PATH };
  expect(await send(ending, { ...sending, env })).toMatch(/took over 0.05 s/);
});

test("the desktop gets text as text, and its absence is silent", async () => {
  const home = tempFolder();
  const sending = { settings: {}, home, env: { PATH: home } };
  expect(await send(ending, sending)).toBeUndefined();
  const isMac = process.platform === "darwin";
  const script = '#!/bin/sh\nprintf "%s\\n" "$@" > arguments\n';
  writeFileSync(join(home, isMac ? "osascript" : "notify-send"), script, { mode: 0o755 });
  await send(ending, sending);
  expect(readFileSync(join(home, "arguments"), "utf8")).toContain(
    isMac ? ending.text : "--\n-t\n&lt;b&gt;$(x)\\\\n&amp;\n",
  );
});
