// One seed: a random plan and model, with faults and a restless person until the faults stop.

import assert from "node:assert/strict";
import { instruct } from "../../src/rules/messages.ts";
import { resumeRun } from "../../src/rules/resume.ts";
import { close } from "../../src/rules/stages.ts";
import { takeTry } from "../../src/rules/tries.ts";
import { discard } from "./discard.ts";
import { ISSUE } from "./forge.ts";
import { bash, modelOf } from "./model.ts";
import { World } from "./world.ts";

const FAILURES = ["transient", "transient", "rate-limit", "auth", "overflow", "fatal"];

export async function simulate(seed: number) {
  const world = new World(seed);
  const { dice, time } = world;
  const follows = dice.chance(0.25);
  const calmAt = time.now + 2000 + dice.below(follows ? 60_000 : 20_000);
  const faults = { crashes: 0, freezes: 0 };
  const odds = { crash: dice.pick([0, 0.003, 0.02]), freeze: dice.pick([0, 0.003, 0.015]) };
  const strikes = (chance) => time.now < calmAt && dice.chance(chance);
  let ids = 0;
  const batch = () => {
    const names = Array.from({ length: 1 + dice.below(3) }, () => `t${++ids}`);
    return names.map((id, at) => ({
      id,
      title: id,
      description: "Do it.",
      checks: ["check"],
      acceptance: dice.chance(0.2) ? "It is done." : undefined,
      after: names.slice(0, at).filter(() => dice.chance(0.3)),
    }));
  };
  const tries = dice.chance(0.25) ? 2 + dice.below(2) : undefined;
  const anyTry = () => `try-${1 + dice.below(tries)}`;
  const anyChild = () => (ids === 0 ? "root" : `t${1 + dice.below(ids)}`);
  const anyTask = () => (tries && dice.chance(0.5) ? anyTry() : anyChild());

  const action = ({ task, next }) =>
    dice.pick([
      () => bash(`add ${task} w${next()}`),
      () => bash(`add shared w${next()}`),
      () => bash(`add ${task} BAD${next()}`),
      () => bash("drop tests.txt"),
      () => bash(`held add ${task} w${next()}`),
      () => ["delegate", { tasks: batch(), background: dice.chance(0.5) }],
      () => ["collect", { wait: dice.chance(0.5) }],
      () => ["send", { to: dice.chance(0.5) ? "parent" : anyTask(), text: `MSG-${next()}.` }],
      () => ["stop", { task: anyTask() }],
      () => ["ask", { question: "Which?", to: dice.pick(["parent", "facilitator"]) }],
    ])();
  world.model = modelOf(world, (asked) => {
    // A run that follows a pull request must first get as far as that.
    const errs = (chance) => strikes(follows ? chance / 4 : chance);
    if (errs(0.06))
      return { failure: { kind: dice.pick(FAILURES), retryAfterMs: dice.below(2000) } };
    if (asked.role === "Summary") return "Notes.";
    if (asked.role === "Review") {
      const accepts = dice.chance(0.6);
      if (accepts) world.accepted.add(asked.task);
      const result = errs(0.3) ? "fails" : "holds";
      return [
        ["verdict", { result, reason: "Looked.", accepted_changes: accepts ? ["tests.txt"] : [] }],
      ];
    }
    assert(!asked.news.includes("STRANGER"), "A stranger was heard.");
    if (/not accepted|conflicts/.test(asked.news) && !errs(0.2)) return [bash("mend")];
    if (follows && /^# Task|has come back/.test(asked.news) && dice.chance(0.8))
      return [bash(`add shared w${asked.next()}`)];
    const goesOn = asked.step === 0 || errs(0.6);
    return goesOn
      ? Array.from({ length: 1 + dice.below(2) }, () => action(asked))
      : `RESULT-${asked.next()}.`;
  });

  world.git.setupFails = () => strikes(0.15);
  world.onPoint = (process, label) => {
    if (strikes(odds.crash)) {
      faults.crashes += 1;
      world.crash(process, dice.below(1500));
    } else if (label !== "before commit" && strikes(odds.freeze)) {
      faults.freezes += 1;
      world.freeze(process, dice.pick([500, 11_000 + dice.below(3000)]));
    }
  };
  const onTask = (change) =>
    world.act(async (tx) =>
      change(
        tx,
        (await tx.maybeTask(dice.chance(0.4) ? "root" : anyTask())) ?? (await tx.task("root")),
      ),
    );
  const doings = [
    (at) => onTask((tx, task) => instruct(tx, task, { kind: "person", text: `MSG-${at}000.` })),
    () => onTask((tx, task) => close(tx, task, { status: "stopped", text: "Stopped." })),
    () => world.act((tx) => resumeRun(tx, dice.chance(0.5) ? { setup: "install" } : {})),
    ...(tries
      ? [
          () => world.act(async (tx) => takeTry(tx, await tx.task(anyTry()))),
          () => world.act((tx) => resumeRun(tx, {}, anyTry())),
        ]
      : []),
    ...Array(3).fill(() =>
      world
        .openDecisions()
        .slice(0, 1)
        .map((decision) => world.answer(decision, dice.chance(0.7))),
    ),
  ];
  for (let count = dice.below(10); count > 0; count--) {
    time.after(dice.below(calmAt - time.now), () => dice.pick(doings)(count));
  }

  const settings = {
    jobs: 1 + dice.below(4),
    max_fixes: dice.below(3),
    tries,
    max_tasks: 5,
    max_depth: 2,
    review: dice.chance(0.7),
    setup: dice.pick([undefined, "install"]),
    ...(follows && drawPullRequest(world, strikes)),
  };
  const plan = !tries && dice.chance(0.5) ? batch() : [];
  await world.start(settings, plan, follows ? { issue: ISSUE } : {});
  const discards = Number(dice.chance(0.2));
  if (discards) time.after(dice.below(calmAt - time.now), () => discard(world));
  for (let count = dice.pick([0, 0, 1, 3]); count > 0; count--)
    time.after(dice.below(calmAt - time.now), () => world.updates.moveAndUpdate(!follows));
  const result = await world.finish();
  assert.equal(result.unexpected?.text, undefined, "A task failed for a fault of Muster's own.");
  if (faults.freezes === 0) world.forge.checkNothingDoubled();
  const { comments, merges } = world.forge;
  const counts = { updates: world.updates.asked.length, tries: tries ?? 0, discards };
  const findings = result.root.receipt?.findings.length ?? 0;
  return {
    ...result,
    ...faults,
    ...counts,
    findings,
    rounds: comments.length,
    merges: merges.length,
  };
}

/** People and CI act on the run's pull request until the faults stop. Gives the run's settings. */
function drawPullRequest({ forge, updates, dice }, strikes) {
  const doings = [
    () => forge.remark("colleague"),
    () => forge.remark("colleague"),
    () => forge.remark("stranger"),
    () => forge.pushAsColleague(),
    () => updates.move(dice.chance(0.7) ? ["shared"] : []),
    () => dice.chance(0.3) && Object.assign(forge.open, { state: dice.pick(["closed", "merged"]) }),
  ];
  forge.beforeLook = () => strikes(0.25) && dice.pick(doings)();
  forge.isRed = () => strikes(0.4);
  forge.lags = () => strikes(0.2);
  forge.trouble = () => (strikes(0.03) ? dice.pick(["away", "away", "auth"]) : undefined);
  forge.mustBeUpToDate = dice.chance(0.5);
  const goal = dice.pick([{ merge: true }, { merge: true }, { until: "green" }]);
  return { pr: true, poll: "1s", max_fixes: 3, max_rounds: dice.below(4), ...goal };
}
