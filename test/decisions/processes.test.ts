import { expect, test } from "vitest";
import { bash, fail, say, startModel, write } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { delegate, statusesIn, task } from "../teams/team.ts";

const FLAGS = ["--no-review", "--sandbox", "off"];

test("answering an auth decision replaces a live supervisor with the answerer's environment", async () => {
  const { json, start } = makeMuster();
  const model = await startModel({
    root: [delegate(task("a"), task("b"))],
    a: [
      () => (model.of("a").length > 1 ? bash("echo shell-$WHOSE") : fail(401, "Incorrect API key")),
    ],
    // Keeps the first supervisor alive until it is replaced.
    b: () => until("a has run", () => model.of("a").length > 2).then(() => say("Done.")),
  });
  start(["run", "Greet", ...model.flags, ...FLAGS], { env: { WHOSE: "first" } });
  await until("both have called", () => model.of("a").length > 0 && model.of("b").length > 0);
  const decision = await until("it is asked", async () => (await json(["inbox"]))[0]);
  expect(decision.kind).toBe("auth");
  await json(["answer", decision.id, "retry"], 0, { env: { WHOSE: "second" } });
  expect((await json(["wait"])).status).toBe("done");
  expect(model.of("a").at(-1).heard).toContain("shell-second");
});

test("a plan that comes through muster task waits for a person too", async () => {
  const { json } = makeMuster();
  const command = bash(`muster task delegate --tasks '${JSON.stringify([task("a")])}'`);
  const model = await startModel({ root: [command, command], a: [write("a", "a")] });
  const waiting = await json(["run", "Greet", "--approve-plan", ...model.flags, ...FLAGS], 4);
  expect([waiting.tasks.length, waiting.decisions[0].kind]).toEqual([1, "plan"]);
  await json(["answer", waiting.decisions[0].id, "allow"]);
  expect(statusesIn(await json(["wait"]))).toEqual({ root: "done", a: "done" });
});
