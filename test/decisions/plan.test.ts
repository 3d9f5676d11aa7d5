import { join } from "node:path";
import { expect, test } from "vitest";
import { bash, say, together, write } from "../support/model-server.ts";
import { delegate, statusesIn, task } from "../teams/team.ts";
import { kindsIn, makePeople } from "./people.ts";

const approve_plan = true;
const a = [write("a", "a")];

test("root only reads until its plan is allowed, and changes amend the ask", async () => {
  const early = together(write("early", "x"), bash("touch early"), bash("cat README.md"));
  const team = await makePeople({ root: [early, say("Plan one."), say("Plan two."), ...a] });
  const first = await team.run({ approve_plan, review: true });
  expect(first.decisions).toMatchObject([
    { kind: "plan", text: expect.stringContaining("Plan one.") },
  ]);
  expect(team.heard("root")).toContain("A project.");
  const second = await team.answer(first, "allow, but use tabs");
  expect(second.decisions[0].text).toContain("Plan two.");
  const done = await team.answer(second, "allow");
  expect(team.filesOn(done.branch)).toEqual(["README.md", "a"]);
  expect(team.model.of("review:root")[0].brief).toContain("use tabs");
  const openings = team.model
    .of("root")
    .map(({ system, body }) => JSON.stringify([system, body.tools]));
  expect(new Set(openings).size).toBe(1);
});

test("a delegate call is a plan, and runs only once it is allowed", async () => {
  const team = await makePeople({ root: [delegate(task("x")), delegate(task("a"))], a });
  const first = await team.run({ approve_plan });
  expect(first.decisions[0].text).toContain("Do part x.");
  const done = await team.answer(await team.answer(first, "Only a"), "allow");
  expect(statusesIn(done)).toEqual({ root: "done", a: "done" });
  expect(team.model.of("root")[1].news).toMatch(/No task was added.*Only a/s);
});

test("the tasks of a plan file wait for it", async () => {
  const team = await makePeople({ a }, { "plan.json": JSON.stringify({ tasks: [task("a")] }) });
  const waiting = await team.run({ approve_plan, plan: join(team.top, "plan.json") });
  expect([kindsIn(waiting), team.model.requests]).toEqual([["plan"], []]);
  expect(statusesIn(await team.answer(waiting, "allow"))).toEqual({ root: "done", a: "done" });
});

test("changes to a plan file stop its tasks, and root proposes anew", async () => {
  const files = {
    "plan.json": JSON.stringify({ tasks: [task("a"), task("b", { after: ["a"] })] }),
  };
  const team = await makePeople({ root: [say("A new plan.")] }, files);
  const first = await team.run({ approve_plan, plan: join(team.top, "plan.json") });
  const second = await team.answer(first, "Leave out b");
  expect(second.decisions[0].text).toContain("A new plan.");
  expect(team.model.requests).toMatchObject([
    { brief: expect.stringMatching(/Leave out b.*Do part a/s) },
  ]);
});

test("a rejected delegate call adds no task, even after a resume", async () => {
  const team = await makePeople({ root: [delegate(task("x")), say("A new plan.")] });
  const rejected = await team.answer(await team.run({ approve_plan }), "reject: too much");
  expect([statusesIn(rejected), rejected.decisions]).toEqual([{ root: "stopped" }, []]);
  const resumed = await team.resume();
  expect(Object.keys(statusesIn(resumed))).toEqual(["root"]);
  expect(resumed.decisions[0].text).toContain("A new plan.");
  expect(team.heard("root")).toContain("too much");
});

test("the tasks of a rejected plan file stay stopped after a resume", async () => {
  const files = { "plan.json": JSON.stringify({ tasks: [task("a")] }) };
  const team = await makePeople({ root: [say("A new plan.")] }, files);
  const first = await team.run({ approve_plan, plan: join(team.top, "plan.json") });
  expect(statusesIn(await team.answer(first, "reject"))).toEqual({ root: "stopped", a: "stopped" });
  const resumed = await team.resume();
  expect(statusesIn(resumed).a).toBe("stopped");
  expect(resumed.decisions[0].text).toContain("A new plan.");
});

test("a plan that a stop withdrew is proposed again", async () => {
  const team = await makePeople({ root: [say("The plan.")] });
  await team.run({ approve_plan });
  await team.muster.wait(await team.muster.stop({}));
  expect(await team.muster.inbox({})).toEqual([]);
  expect(kindsIn(await team.resume())).toEqual(["plan"]);
});
