import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MusterError } from "../../src/index.ts";
import { ASK, makeLibrary } from "../support/library.ts";
import { tempFolder } from "../support/temp.ts";

async function expectRefusal(promise, message) {
  const error = await promise.catch((thrown) => thrown);
  expect(error).toBeInstanceOf(MusterError);
  expect(error).toMatchObject({ kind: "input", message: expect.stringMatching(message) });
}

function withOldGit({ env }) {
  const bin = tempFolder();
  writeFileSync(join(bin, "git"), "#!/bin/sh\necho git version 2.37.9\n", { mode: 0o755 });
  return { env: { ...env, PATH: `${bin}:${env.PATH}` } };
}

test.each([
  ["a folder that is no repository", /not a git repository/, () => ({ cwd: tempFolder() })],
  ["no commits", /no commits/, ({ git }) => void git("checkout", "-q", "--orphan", "new")],
  ["an old git", /2\.38 or newer/, withOldGit],
  ["no model and no key", /ANTHROPIC_API_KEY/, () => ({ settings: {} })],
  ["a model without its key", /OPENAI_API_KEY/, () => ({ settings: { model: "openai/gpt-5" } })],
  ["an empty ask", /ask is empty/, () => ({ ask: " \r\n" })],
  ["an ask over 1 MiB", /over 1 MiB/, () => ({ ask: "é".repeat(2 ** 19 + 1) })],
  ["a mistyped setting", /max_fixs[\s\S]*max_fixes/, () => ({ settings: { max_fixs: 1 } })],
  ["a mistyped key in a file", /chek/, ({ write }) => write({ "muster.toml": 'chek = ["a"]' })],
  ["a setting of the wrong kind", /jobs/, () => ({ settings: { jobs: "many" } })],
  ["a base that does not exist", /nowhere/, () => ({ settings: { from: "nowhere" } })],
  ["house rules that cannot be read", /AGENTS/, ({ top }) => mkdirSync(join(top, "AGENTS.md"))],
])("%s gets a clear message, and starts nothing", async (_, message, arrange) => {
  const library = await makeLibrary();
  const { ask = ASK, settings = library.settings, ...options } = arrange(library) ?? {};
  const muster = await library.open(options);
  await expectRefusal(muster.start({ ask, settings }), message);
  expect((await library.muster.board({ all: true })).runs).toEqual([]);
  expect(library.git("for-each-ref", "refs/muster")).toBe("");
});

test("a wrong run, task, message or setting is refused, and the run stays as it was", async () => {
  const { muster, run } = await makeLibrary();
  await expectRefusal(muster.status(), /no runs yet/);
  const done = await run({ review: false });
  await expectRefusal(muster.status({ run: "none" }), /no run "none"/);
  await expectRefusal(muster.send({ task: "none", text: "Hello" }), /no task "none"/);
  await expectRefusal(muster.send({ task: "root", text: "" }), /message is empty/);
  await expectRefusal(muster.resume({ settings: { from: "HEAD" } }), /from is fixed/);
  await expectRefusal(muster.gc({ olderThan: "soon" }), /soon/);
  expect(await muster.status()).toEqual(done);
});

test("a run that is named under the wrong key is not taken for the newest", async () => {
  const { muster } = await makeLibrary();
  const run = "k3f9";
  await expectRefusal(muster.stop({ run }), /no `run`. Give `target`/);
  await expectRefusal(muster.diff({ task: "a" }), /no `task`. Give `target`/);
  await expectRefusal(muster.log({ run }).next(), /no `run`. Give `target`/);
  await expectRefusal(muster.land({ target: run }), /no `target`. Give `run`/);
  await expectRefusal(muster.send({ run, task: "root", text: "Hello" }), /<run>\/<task>/);
});
