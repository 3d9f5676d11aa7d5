// Each test proves that its event really happened. `finish` asserts what holds of every run.
import { describe, expect, test } from "vitest";
import { CHOICE, eventually, makeLive } from "./harness.ts";
import { startLlama } from "./llama-server.ts";

const llama = "llama" in CHOICE ? CHOICE.llama : undefined;
const startModel = async () => ("llama" in CHOICE ? startLlama(CHOICE.llama) : CHOICE);

const TOUCH = "touch done.txt";
const TOUCHED = "test -f done.txt";

test("doctor gets a tool call from the model", async () => {
  const { muster } = makeLive(await startModel());
  const { findings } = JSON.parse((await muster(["doctor", "--json"])).stdout);
  const { text } = findings.find(({ name }) => name === "model");
  console.log(text);
  expect(text).toContain(
    llama ? "made a tool call, and has a window of 4,096" : "made a tool call",
  );
});

test("the model's call is run, and the run is done only if its check passes", async () => {
  const live = makeLive(await startModel(), TOUCHED);
  // The small model cannot review.
  const run = await live.finish(live.start(TOUCH, ...(llama ? ["--no-review"] : [])));
  expect(run.events("tool-ended")).toContainEqual(expect.objectContaining({ isError: false }));
  if (llama) expect(run.events("retry")).toEqual([]);
});

test("whatever the model says, a run whose check cannot pass is not done", async () => {
  const live = makeLive(await startModel(), "exit 1");
  const run = await live.finish(live.start(TOUCH, "--protect", "test.sh"));
  expect(run.events("reply")).not.toEqual([]);
  expect(run.status).not.toBe("done");
});

describe.runIf(llama)("on llama.cpp's server", () => {
  test("a prompt that the server refuses as too long is compacted, and the run goes on", async () => {
    const server = await startLlama(llama, { window: 2048 });
    // Each digit is a token, so this is four times what Muster takes it for. It is printed once.
    const files = { "count.sh": "seq 350\n: > count.sh\n" };
    const live = makeLive(server, "test ! -s count.sh", files);
    const run = await live.finish(live.start("sh count.sh", "--no-review"));
    expect(server.log()).toContain("exceeds the available context size");
    const [compacted] = run.events("compacted");
    expect(run.events("reply").at(-1).seq).toBeGreaterThan(compacted.seq);
    expect(run.usage).toMatchObject(await server.tokens());
  });

  test("a stop in mid-reply ends the server's work, and stores none of the reply", async () => {
    const server = await startLlama(llama, { endless: true });
    const live = makeLive(server, TOUCHED);
    const started = live.start(TOUCH);
    await live.midReply(started);
    await live.json(["stop"]);
    expect(await live.finish(started)).toMatchObject({ status: "stopped" });
    expect(live.storedReplies()).toEqual([]);
    await eventually(server.isIdle);
    expect(server.log()).toContain("cancel task");
  });

  test("a run outlives a server that is killed in mid-reply, and stores only what the next says", async () => {
    const first = await startLlama(llama, { endless: true });
    const live = makeLive(first, TOUCHED);
    const started = live.start(TOUCH, "--no-review");
    await live.midReply(started);
    await first.kill();
    const second = await startLlama(llama, { port: first.port });
    const run = await live.finish(started);
    expect(run.events("retry")[0].seq).toBeLessThan(run.events("reply")[0].seq);
    expect(live.storedReplies()[0].parts).toMatchObject([{ type: "call" }]);
    expect(run.usage).toMatchObject(await second.tokens());
  });
});
