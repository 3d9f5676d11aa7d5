// MUSTER_TEST_SEEDS=100 tries more plans. A seed fixes the plan and the upsets, but not the timing.
import { expect, test } from "vitest";
import { checkOf, scenarioOf } from "./random-plan.ts";
import { count, makeTeam, taskIn } from "./team.ts";

const SEEDS = Array.from({ length: Number(process.env.MUSTER_TEST_SEEDS ?? 3) }, (_, n) => n + 1);

test.each(SEEDS)(
  "random plan %i ends, with all delivered once and only passed work landed",
  async (seed) => {
    const { scripts, jobs, upsets } = scenarioOf(seed);
    const team = await makeTeam(scripts);
    let muster = await team.open();
    const settings = { ...team.settings, jobs, max_fixes: 1, check: [checkOf("root")] };
    await muster.start({ ask: "Write every file", settings });
    for (const { kind, gap, target } of upsets) {
      const { tasks } = await afterEvents(muster, gap);
      const { id } = tasks[target % tasks.length];
      if (kind === "message")
        await muster.send({ task: id, text: "Take care." }).catch(unlessJustEnding);
      else if (kind === "restart") {
        await muster.close();
        muster = await team.open();
        await muster.resume();
      } else {
        const { status } = await muster.stop({ target: kind === "stop" ? id : "root" });
        if (status === "stopped") await muster.resume();
      }
    }
    const run = await muster.wait();
    const events = await team.events();

    expect(run.status, run.report).toBe("done");
    expect(events.filter(({ text }) => text?.includes("Muster could not go on"))).toEqual([]);
    for (const task of run.tasks) {
      expect(["done", "failed", "stopped"], task.id).toContain(task.status);
      expectDeliveredOnce(team, run, task, events);
      expectNotCalledAgain(task, events);
      expectOnlyPassedWork(team, run, task, events);
    }
  },
);

function afterEvents(muster, gap: number) {
  const enough = new AbortController();
  let seen = 0;
  return muster.wait({}, { signal: enough.signal, onEvent: () => ++seen >= gap && enough.abort() });
}

function unlessJustEnding(error: Error) {
  expect(error.message).toContain("just ending");
}

function expectDeliveredOnce(team, run, { id, parent }, events) {
  const own = events.filter((event) => event.task === id);
  const outcomes = own.filter(
    ({ kind, text }) => kind === "task-ended" && !text.startsWith("Its parent"),
  );
  const updates = own.filter(
    ({ kind, name, isError }) => kind === "tool-ended" && name === "send" && !isError,
  );
  const messages = own.filter(({ kind, from }) => kind === "message" && from === "person");
  const expectHeard = (who: string, text: string, times: number) => {
    const heard = expect(count(team.heard(who), text), `${who} hears "${text}"`);
    // An agent that failed or was stopped may have messages left in its inbox.
    if (taskIn(run, who).status === "done") heard.toBe(times);
    else heard.toBeLessThanOrEqual(times);
  };
  expectHeard(id, "Message from the person.", messages.length);
  if (parent === null) return;
  expectHeard(parent, `Task ${id} (Part ${id})`, outcomes.length);
  expectHeard(parent, `Update from task ${id}:`, updates.length);
}

/** Only a person's message, to it or to a task below it, puts a landed task back to work. */
function expectNotCalledAgain({ id }, events) {
  let hasLanded = false;
  for (const event of events) {
    if (event.kind === "message" && event.from === "person" && event.task.startsWith(id))
      hasLanded = false;
    if (event.task !== id) continue;
    if (hasLanded) expect(["attempt-started", "reply", "check"], id).not.toContain(event.kind);
    hasLanded ||= event.kind === "task-ended" && event.status === "done";
  }
}

function expectOnlyPassedWork(team, run, { id }, events) {
  const lineage = run.tasks.filter((task) => id.startsWith(task.id));
  const everLanded = (task) =>
    events.some((event) => event.task === task.id && event.status === "done");
  if (!team.filesOn(run.branch).includes(`${id}.txt`)) {
    return expect(
      lineage.some(({ status }) => status !== "done"),
      `${id} was lost`,
    ).toBe(true);
  }
  expect(lineage.every(everLanded), `${id} and all above it landed`).toBe(true);
  expect(team.git("show", `${run.branch}:${id}.txt`)).toBe("good");
}
