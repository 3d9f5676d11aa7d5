import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, test } from "vitest";
import { ASK, makeLibrary } from "../support/library.ts";
import { bash, call, fail, inTurn, say, together, USAGE, write } from "../support/model-server.ts";
import { delegate, task } from "../teams/team.ts";

const greet = write("hello.txt", "hello\n");
const overflow = fail(400, "prompt is too long");
const nearlyFull = (answer) => ({ ...answer, usage: { input: 120_000 } });
const NOTES = "I wrote hello.txt.";

/** Runs under a name that the price list knows, so that the context has a size: 128,000 tokens. */
async function runWithKnownContext({ model, open }, settings = {}) {
  const provider = createOpenAICompatible({ name: "openai", baseURL: model.url });
  const muster = await open({ model: provider("gpt-4o") });
  return muster.wait(await muster.start({ ask: ASK, settings: { review: false, ...settings } }));
}

test("a reply that was cut off runs no call, and is not taken for a report", async () => {
  const cut = (answer) => ({ ...answer, finish: "length" });
  const { run, model } = await makeLibrary({
    root: [cut(greet), cut(say("I was")), say("Whole.")],
  });
  expect(await run({ review: false })).toMatchObject({ branch: null, report: "Whole." });
  expect(model.requests[1].news).toContain("Not run");
  expect(model.requests[2].news).toContain("output limit");
});

test("a model that only rambles to its output limit is stuck, long before its step limit", async () => {
  const { run, model } = await makeLibrary({
    root: ({ step }) => ({ text: `And so on, ${step}`, finish: "length" }),
  });
  expect(await run()).toMatchObject({ status: "failed", report: expect.stringContaining("stuck") });
  expect(model.requests).toHaveLength(8);
});

test("a worker that only says that it did the work is told that no file changed", async () => {
  const { run, model } = await makeLibrary({ root: [say("I wrote it."), greet] });
  await run({ check: ["test -f other.txt"], max_fixes: 2, review: false });
  expect(model.requests[1].news).toContain("No file was changed");
  expect(model.requests[3].news).toMatch(/^(?!.*No file was changed).*not accepted/s);
});

test("an unknown tool and bad arguments get error results, and later calls still run", async () => {
  const calls = together(call("fly", {}), call("bash", "{oops"), call("write", { path: 1 }), greet);
  const { run, events } = await makeLibrary({ root: [calls] });
  expect(await run({ review: false })).toMatchObject({ status: "done" });
  const errors = (await events("tool-ended")).map(({ isError }) => isError);
  expect(errors).toEqual([true, true, true, false]);
});

test("a broken stream is tried again, and is neither stored nor counted", async () => {
  const broken = { text: "Half a", finish: null };
  const { run, model } = await makeLibrary({ root: [inTurn(broken, say("Whole."))] });
  const done = await run({ review: false });
  expect(model.requests[1].body).toEqual(model.requests[0].body);
  expect(done).toMatchObject({ report: "Whole.", usage: USAGE });
});

test("near the context limit, a new conversation starts from the brief and a summary", async () => {
  const library = await makeLibrary({
    root: inTurn(nearlyFull(greet), say("Greeted.")),
    unknown: [say(NOTES)],
  });
  const done = await runWithKnownContext(library);
  const [before, after] = library.model.of("root");
  expect(done).toMatchObject({ status: "done", tasks: [{ compactions: 1 }] });
  expect(after).toMatchObject({ step: 0, system: before.system, tools: before.tools });
  expect(after.brief).toContain(before.brief);
  expect(after.brief).toContain(NOTES);
  expect(done.usage.output).toBe(3 * USAGE.output);
  expect(done.usage.usd).toBeGreaterThan(0);
});

test("a failed summary changes nothing", async () => {
  const library = await makeLibrary({ root: [nearlyFull(greet)], unknown: [fail(400)] });
  const done = await runWithKnownContext(library);
  const [before, after] = library.model.of("root");
  expect(library.model.of("unknown")).toHaveLength(1);
  expect(done).toMatchObject({ status: "done", tasks: [{ compactions: 0 }] });
  expect(after.body.messages.slice(0, 2)).toEqual(before.body.messages);
  expect(after.step).toBe(1);
});

test("evidence that arrives as the context fills reaches the worker word for word", async () => {
  const library = await makeLibrary({
    root: inTurn(nearlyFull(say("Done.")), greet, say("Greeted.")),
    unknown: [say(NOTES)],
  });
  await runWithKnownContext(library, { check: ["cat hello.txt"] });
  expect(library.model.of("root")[1].heard).toContain("hello.txt: No such file");
});

test("a child's report that arrives as the context fills reaches its parent word for word", async () => {
  const report = `${"a".repeat(5000)} the middle ${"z".repeat(5000)}`;
  const library = await makeLibrary({
    root: inTurn(nearlyFull(delegate(task("a"))), say("Done.")),
    a: [say(report)],
    unknown: [say(NOTES)],
  });
  await runWithKnownContext(library);
  expect(library.model.of("root")[1].brief).toContain(report);
});

test("an overflow starts a new conversation, also after its first summary failed", async () => {
  const { run, resume, model, git } = await makeLibrary({
    root: inTurn(greet, overflow, say("Greeted.")),
    unknown: inTurn(fail(400, "No summary today."), say(NOTES)),
  });
  expect(await run({ review: false })).toMatchObject({ tasks: [{ outcome: "error" }] });
  const done = await resume();
  expect(model.of("root")[2].brief).toContain(NOTES);
  expect(git("show", `${done.branch}:hello.txt`)).toBe("hello");
});

test("a brief that overflows by itself fails the run, and says so", async () => {
  const { run } = await makeLibrary({ root: [overflow] });
  expect(await run()).toMatchObject({
    status: "failed",
    report: expect.stringMatching(/too long/),
  });
});

test("a refused key leaves the run waiting, and a resume goes on from there", async () => {
  const { run, resume } = await makeLibrary({ root: [greet, inTurn(fail(401), say("Greeted."))] });
  expect(await run({ review: false })).toMatchObject({
    status: "waiting",
    decisions: [{ kind: "auth" }],
  });
  expect(await resume()).toMatchObject({ status: "done", decisions: [], tasks: [{ steps: 2 }] });
});

test("an unknown model leaves the run waiting, and a resume can name another", async () => {
  const unknown = fail(404, "No such model.", { code: "model_not_found" });
  const { run, resume } = await makeLibrary({
    root: ({ body }) => (body.model === "better" ? say("Fine.") : unknown),
  });
  expect(await run({ review: false })).toMatchObject({ decisions: [{ kind: "model" }] });
  const done = await resume({ model: "compatible/better" });
  expect(done).toMatchObject({ status: "done", decisions: [] });
});

test("a worker that wraps up at its step limit succeeds", async () => {
  const { run, model } = await makeLibrary({ root: [greet] });
  const done = await run({ review: false, max_steps: 1 });
  expect(done).toMatchObject({ status: "done", tasks: [{ outcome: "steered" }] });
  expect(model.requests[1].news).toContain("step limit");
});

test("a worker that is stuck is aborted, and its work is kept", async () => {
  const { run, model, git } = await makeLibrary({ root: () => bash("echo hello > hello.txt") });
  const failed = await run();
  expect(failed).toMatchObject({ status: "failed", tasks: [{ outcome: "aborted" }] });
  expect(model.requests).toHaveLength(8);
  expect(git("show", `${failed.kept}:hello.txt`)).toBe("hello");
});

test("a model that falls silent after its work is asked for its report, and the work is checked", async () => {
  const silentUntilAsked = ({ news }) => say(news.includes("reply was empty") ? "Greet" : "");
  const { run, model } = await makeLibrary({ root: [greet, silentUntilAsked] });
  expect(await run({ check: ["cat hello.txt"], review: false })).toMatchObject({
    status: "done",
    report: "Greet",
  });
  expect(model.of("root").map(({ step }) => step)).toEqual([0, 1, 1]);
});

test("once a small window is known, one long result does not fill it", async () => {
  const full = fail(400, "This model's maximum context length is 4096 tokens");
  const { run, model } = await makeLibrary({
    root: inTurn(greet, full, bash("seq 5000"), say("Greeted.")),
    unknown: [say(NOTES)],
  });
  expect(await run({ review: false })).toMatchObject({
    status: "done",
    tasks: [{ compactions: 1 }],
  });
  const { news } = model.of("root")[3];
  expect(news).toMatch(/^1\n2\n.*5000\s+\[The middle is left out/s);
  expect(news.length).toBeLessThan(4096);
});

test("rate limits use up none of the tries that a server's error gets", async () => {
  const headers = { "retry-after-ms": "1" };
  const limits = Array(8).fill(fail(429, "Slow down.", { headers }));
  const { run } = await makeLibrary({
    root: inTurn(...limits, fail(500, "Oops.", { headers }), say("Done.")),
  });
  expect((await run({ review: false })).status).toBe("done");
});
