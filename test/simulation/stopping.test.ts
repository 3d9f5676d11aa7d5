import { expect, test } from "vitest";
import { resumeRun } from "../../src/rules/resume.ts";
import { close } from "../../src/rules/stages.ts";
import { bash, modelOf } from "./model.ts";
import { World } from "./world.ts";

test("a second stop also reaches a try that was resumed while the first was under way", async () => {
  const world = new World(1);
  world.model = modelOf(world, ({ task, next }) => {
    const word = next();
    return word < 30 ? [bash(`add ${task} w${word}`)] : "Done.";
  });
  await world.start({ tries: 2, review: false }, []);
  const stop = async (tx, id) => close(tx, await tx.task(id), { status: "stopped", text: "" });
  world.time.after(1000, () => world.act((tx) => stop(tx, "try-2")));
  world.time.after(4000, () =>
    world.act(async (tx) => {
      await stop(tx, "root");
      await resumeRun(tx, {}, "try-2");
      await stop(tx, "root");
    }),
  );
  const { events } = await world.finish();
  const endings = events.filter(({ kind }) => kind === "task-ended");
  expect(endings.map(({ status }) => status)).toEqual(Array(4).fill("stopped"));
});

test("a task that could never start ends with a run whose pull request is closed", async () => {
  const world = new World(1);
  world.model = modelOf(world, ({ task, news, next }) => {
    if (task === "first") return [["give_up", { reason: "It cannot be done." }]];
    return /^# Task/.test(news) ? [bash(`add root w${next()}`)] : "Done.";
  });
  world.forge.beforeLook = () => Object.assign(world.forge.open, { state: "closed" });
  const spec = (id, after) => ({ id, title: id, description: "Do it.", after });
  const settings = { pr: true, merge: true, poll: "1s", review: false };
  await world.start(settings, [spec("first", []), spec("second", ["first"])]);
  const { events } = await world.finish();
  const endings = events.filter(({ kind }) => kind === "task-ended");
  expect(endings.map(({ task, status }) => `${task} ${status}`)).toEqual([
    "first failed",
    "second stopped",
    "root stopped",
  ]);
});
