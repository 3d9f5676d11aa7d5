import { expect, test } from "vitest";
import { makeLibrary, slowOnce } from "../support/library.ts";
import { bash, hang, inTurn, say, together, verdict, write } from "../support/model-server.ts";
import { until } from "../support/muster.ts";
import { tempFolder } from "../support/temp.ts";

const greet = [write("hello.txt", "hello\n"), say("Greeted.")];
const wave = [write("wave.txt", "wave\n"), say("Waved.")];
const MORE = "Also wave";

/** Takes steps by hand until the run is as `isThere` wants it, and gives their outcomes. */
async function advanceUntil(muster, isThere) {
  const outcomes = [];
  while (!isThere(await muster.status()) && outcomes.length < 30) {
    outcomes.push((await muster.advance({ task: "root" })).outcome);
  }
  return outcomes;
}

test("a stop ends the command and keeps the work, and a resume repeats no call", async () => {
  const slow = slowOnce(tempFolder());
  const { start, resume, muster, model, git } = await makeLibrary({
    root: [together(greet[0], bash(slow.command), wave[0])],
  });
  await start({ review: false });
  await slow.started();
  await muster.send({ task: "root", text: MORE });
  const stopped = await muster.stop();
  await slow.ended();
  expect(stopped).toMatchObject({ status: "stopped", tasks: [{ outcome: "stopped" }] });
  expect(git("show", `${stopped.kept}:hello.txt`)).toBe("hello");
  expect(await muster.wait()).toMatchObject({ status: "stopped" });
  expect(model.requests).toHaveLength(1);

  expect(await resume()).toMatchObject({ status: "done" });
  expect(model.requests[1].news).toMatch(/Outcome unknown[\s\S]*Not run[\s\S]*Also wave/);
  expect(slow.times()).toBe(1);
});

test("a message to a stopped run starts a new attempt in the same conversation", async () => {
  const { start, send, muster, model } = await makeLibrary({
    root: [greet[0], inTurn(hang, say("Greeted."))],
  });
  await start({ review: false });
  await until("the second call", () => model.requests[1]);
  await muster.stop();
  await until("the call is dropped", model.requests[1].abandoned);
  expect(await send(MORE)).toMatchObject({ status: "done" });
  expect(model.requests[2]).toMatchObject({ step: 1, news: expect.stringContaining(MORE) });
});

test("a message that races the last reply is heard once, and amends the review", async () => {
  const report = async () => {
    await muster.send({ task: "root", text: MORE });
    return say("Greeted.");
  };
  const { run, muster, model } = await makeLibrary({ root: [greet[0], report, ...wave] });
  expect(await run()).toMatchObject({ status: "done", report: "Waved." });
  expect(model.of("root").at(-1).heard.split(MORE)).toHaveLength(2);
  expect(model.of("review:root").map(({ brief }) => brief.includes(MORE))).toEqual([true]);
});

test("a message during a check withdraws the candidate, and costs no fix", async () => {
  const slow = slowOnce(tempFolder());
  const { start, send, git } = await makeLibrary({ root: [...greet, ...wave] });
  await start({ check: [slow.command], review: false });
  await slow.started();
  const done = await send(MORE);
  await slow.ended();
  expect(done).toMatchObject({ status: "done", tasks: [{ fixes: 0 }] });
  expect(git("show", `${done.branch}:wave.txt`)).toBe("wave");
});

test("a message during a review withdraws the candidate, and a new review follows", async () => {
  const { start, send, model } = await makeLibrary({
    root: [...greet, ...wave],
    "review:root": inTurn(hang, verdict("holds")),
  });
  await start();
  await until("the review", () => model.of("review:root")[0]);
  expect(await send(MORE)).toMatchObject({ status: "done", report: "Waved." });
  expect(model.of("review:root")[1].brief).toContain("+wave");
});

test("a done run reopens from its branch's tip, with the person's own commits", async () => {
  const { run, send, git, commitOn } = await makeLibrary({
    root: [...greet, bash("cp mine.txt wave.txt")],
  });
  const { branch } = await run({ review: false });
  const mine = commitOn(branch, { "mine.txt": "mine\n" });
  expect(await send(MORE)).toMatchObject({ status: "done", branch });
  expect(git("log", "-1", "--format=%P %s", branch)).toBe(`${mine} ${MORE}`);
  expect(git("show", `${branch}:wave.txt`)).toBe("mine");
});

test("advance takes an interrupted run to its end, one model call at most in a step", async () => {
  const { start, muster, open, model } = await makeLibrary({
    root: [inTurn(hang, greet[0]), greet[1]],
  });
  await start({ check: ["test -f hello.txt"] });
  await until("the first call", () => model.requests[0]);
  const byHand = await open();
  expect(await byHand.advance({ task: "root" })).toEqual({ outcome: "already-driven" });
  await muster.close();
  expect(await byHand.status()).toMatchObject({ status: "interrupted" });

  expect(await byHand.advance({ task: "root" })).toEqual({ outcome: "stepped" });
  expect(model.requests).toHaveLength(2);
  const outcomes = await advanceUntil(byHand, ({ status }) => status === "done");
  expect(outcomes.at(-1)).toBe("ended");
  expect(outcomes).not.toContain("nothing-due");
  expect(await byHand.advance({ task: "root" })).toEqual({ outcome: "nothing-due" });
});

test("a commit that the person adds just before the branch is written is not lost", async () => {
  const { run, muster, open, model, git, commitOn } = await makeLibrary({
    root: [...greet, inTurn(hang, wave[0])],
  });
  const { branch } = await run({ review: false });
  await muster.send({ task: "root", text: MORE });
  await until("the run has reopened", () => model.requests[2]);
  await muster.close();
  const later = await open();
  await advanceUntil(later, ({ tasks }) => tasks[0].activity === "making the branch");
  const mine = commitOn(branch, { "mine.txt": "mine\n" });
  await later.wait(await later.resume());
  expect(git("rev-list", branch)).toContain(mine);
});
