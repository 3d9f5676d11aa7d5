import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, onTestFinished, test } from "vitest";
import { ASK, makeLibrary } from "../support/library.ts";
import { bash, write } from "../support/model-server.ts";
import { builtCli } from "../support/muster.ts";

const ownModel = ({ url }) => createOpenAICompatible({ name: "mine", baseURL: url })("own");

test("a program's own AI SDK model does the work and the review", async () => {
  const { open, model, git, events } = await makeLibrary({ root: [write("hello.txt", "hello\n")] });
  const muster = await open({ model: ownModel(model) });
  const heard = [];
  const started = await muster.start({ ask: ASK });
  const done = await muster.wait(started, { after: 0, onEvent: (event) => heard.push(event) });
  expect(done).toMatchObject({ status: "done", model: "mine/own" });
  expect(git("show", `${done.branch}:hello.txt`)).toBe("hello");
  expect(model.requests.map(({ body }) => body.model)).toEqual(["own", "own", "own"]);
  expect(heard).toEqual(await events());
});

test("a run on a program's own model cannot be left to another process", async () => {
  const { open, model } = await makeLibrary();
  const muster = await open({ model: ownModel(model) });
  await expect(muster.start({ ask: ASK, detach: true })).rejects.toMatchObject({ kind: "input" });
  expect((await muster.board()).runs).toEqual([]);
});

test("the library prints nothing, and lets its program exit once it is closed", async () => {
  const { settings, top, env } = await makeLibrary({ root: [bash("echo a; echo b >&2; touch c")] });
  const program = `
    import { openMuster } from "${new URL("index.mjs", pathToFileURL(builtCli()))}";
    const muster = await openMuster();
    const started = await muster.start(${JSON.stringify({ ask: ASK, settings })});
    process.exitCode = (await muster.wait(started)).status === "done" ? 0 : 1;
    await muster.close();`;
  const args = ["--input-type=module", "--eval", program];
  const printed = await promisify(execFile)(process.execPath, args, { cwd: top, env });
  expect(printed).toEqual({ stdout: "", stderr: "" });
});

test("a preview starts nothing", async () => {
  const { muster, settings, git } = await makeLibrary();
  const preview = await muster.preview({ ask: ASK, settings });
  expect(preview).toMatchObject({ settings, tasks: [{ id: "root", title: ASK }] });
  expect([(await muster.board()).runs, git("for-each-ref", "refs/muster")]).toEqual([[], ""]);
});

test.each(["compatible/scripted", "anthropic/claude-sonnet-4-5"])(
  "the first request to %s, with the plan tools, is at most 8,000 bytes",
  async (model) => {
    const bodies = [];
    const server = createServer(async (request, response) => {
      bodies.push(await buffer(request));
      response.writeHead(400).end("{}");
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close().closeAllConnections());
    const { open, env } = await makeLibrary();
    const muster = await open({ env: { ...env, ANTHROPIC_API_KEY: "dummy" } });
    const base_url = `http://127.0.0.1:${server.address().port}/v1`;
    const settings = { model, base_url, check: ["npm test"] };
    await muster.wait(await muster.start({ ask: ASK, settings }));
    expect(String(bodies[0])).toContain('"delegate"');
    expect(bodies[0].length).toBeLessThanOrEqual(8000);
  },
);
