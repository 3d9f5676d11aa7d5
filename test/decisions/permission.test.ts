import { expect, test } from "vitest";
import { bash, call, together, write } from "../support/model-server.ts";
import { count, delegate, statusesIn, task } from "../teams/team.ts";
import { kindsIn, makePeople } from "./people.ts";

const hold = ["touch *"];

test("a held call waits with its messages, and an answer covers that call alone", async () => {
  const touch = bash(`echo ${"x".repeat(5000)}\ntouch a`);
  const team = await makePeople({
    root: [together(bash("echo 1 >> log"), touch, bash("echo 2 >> log")), touch],
  });
  const first = await team.run({ hold });
  expect(first.decisions[0].text).toContain(touch.calls[0].args.command);
  expect(await team.muster.advance({ task: "root" })).toMatchObject({ outcome: "held" });
  await expect(team.muster.answer({ id: first.decisions[0].id, text: "yes" })).rejects.toThrow(
    "takes allow",
  );
  await team.send("MEANWHILE");
  expect(team.model.requests).toHaveLength(1);
  const second = await team.answer(first, "Allow");
  expect(kindsIn(second)).toEqual(["permission"]);
  const done = await team.answer(second, "deny not twice");
  expect(team.git("show", `${done.branch}:log`)).toBe("1\n2");
  expect(team.filesOn(done.branch)).toContain("a");
  expect(count(team.heard("root"), "MEANWHILE")).toBe(1);
  expect(team.heard("root")).toContain("They say: not twice");
});

test("a hold blocks only its agent, and a reviewer is held too", async () => {
  const team = await makePeople({
    root: [delegate(task("a", { acceptance: "It works." }), task("b"))],
    a: [write("a", "a")],
    "review:a": [bash("touch probe")],
  });
  const waiting = await team.run({ hold, review: true });
  expect(statusesIn(waiting).b).toBe("done");
  expect(waiting.decisions[0].text).toContain("The reviewer of task a");
  expect(await team.answer(waiting, "allow")).toMatchObject({ status: "done" });
});

test("a gate that is mended releases the call, and one that now refuses beats an allow", async () => {
  const team = await makePeople({ root: [write("a", "a"), bash("touch b")] });
  team.write({ gate: "if grep -q touch; then echo hold; else exit 1; fi" });
  expect((await team.run({ gate: "sh gate" })).decisions[0].text).toContain("call write");
  team.write({ gate: "if grep -q touch; then echo hold; else echo pass; fi" });
  await team.muster.advance({ task: "root" });
  const waiting = await team.resume();
  expect(waiting.decisions).toMatchObject([{ text: expect.stringContaining("touch b") }]);
  team.write({ gate: "echo refuse" });
  await team.muster.answer({ id: waiting.decisions[0].id, text: "allow" });
  expect(team.filesOn((await team.muster.wait(waiting)).branch)).toEqual(["README.md", "a"]);
});

test("a stop withdraws a hold, and the call never runs", async () => {
  const team = await makePeople({ root: [bash("touch a")] });
  await team.run({ hold });
  await team.muster.wait(await team.muster.stop({}));
  expect(await team.muster.inbox({})).toEqual([]);
  expect(await team.resume()).toMatchObject({ status: "done", branch: null });
});

test("an explorer may only look", async () => {
  const team = await makePeople({ root: [together(bash("cat README.md"), bash("touch a"))] });
  await team.run({ agent: "explorer" });
  expect(team.heard("root")).toMatch(/A project.*`touch a` may change something/s);
});

test("unattended, a permission is denied and every question is answered", async () => {
  const team = await makePeople({
    root: [together(bash("touch a"), call("ask", { question: "Which?" })), delegate(task("a"))],
    a: [call("ask", { question: "Which?", to: "parent" })],
  });
  expect(await team.run({ hold, unattended: true })).toMatchObject({
    status: "done",
    branch: null,
  });
  expect(team.heard("root")).toMatch(/Denied.*assume, and say so/s);
  expect(team.heard("a")).toContain("assume, and say so");
  expect(await team.events("decision-opened")).toEqual([]);
});
