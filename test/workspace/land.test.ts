import { expect, test } from "vitest";
import { resolveBase } from "../../src/workspace/checkout.ts";
import { applyLanding, planLanding } from "../../src/workspace/land.ts";
import { makeCheckout } from "../support/checkout.ts";
import { openRun } from "./open-run.ts";

/** A finished run whose work is `script`, started after `uncommitted` was written. */
async function finished(script, uncommitted) {
  const checkout = makeCheckout({ a: "1\n", b: "1\n", "d/e": "1\n", ".gitignore": "*.log\n" });
  const { top, env } = checkout;
  checkout.write(uncommitted ?? {});
  const { commit: base } = await resolveBase(top, uncommitted ? "working-tree" : "HEAD", env);
  const { copy, sh, repository } = await openRun(checkout);
  await copy.create(base);
  await sh(script);
  const tip = await repository.commit(await copy.snapshot(), [base], "Work");
  await repository.publish("refs/heads/muster/r", tip);
  const plan = () => planLanding({ checkout: top, env, branch: "muster/r", base, message: "Land" });
  const apply = (landing) => applyLanding({ checkout: top, env, landing, base });
  const land = async () => apply(await plan());
  const status = () => checkout.git("status", "--porcelain");
  return { ...checkout, tip, plan, apply, land, status };
}

const refusal = (text) => ({ kind: "refused", message: expect.stringContaining(text) });

test("landing fast-forwards and keeps unrelated edits, staged or not", async () => {
  const run = await finished("echo 2 > a; rm -r d; echo 2 > d");
  run.write({ b: "mine\n", staged: "s", loose: "l" });
  run.git("add", "staged");
  expect(await run.plan()).toMatchObject({ onto: "main", commit: run.tip });
  await run.land();
  expect([run.read("a"), run.read("d"), run.git("rev-parse", "HEAD")]).toEqual([
    "2\n",
    "2\n",
    run.tip,
  ]);
  expect(run.status()).toBe(" M b\nA  staged\n?? loose");
  expect(await run.plan()).toEqual({ kind: "already-landed", onto: "main" });
});

test("a branch that moved gets a merge commit, which changes nothing until applied", async () => {
  const run = await finished("echo 2 > a");
  const head = run.commit({ b: "2\n" });
  const landing = await run.plan();
  expect(landing).toMatchObject({ head });
  expect(run.read("a")).toBe("1\n");
  await run.apply(landing);
  expect(run.git("log", "-1", "--format=%s %P")).toBe(`Land ${head} ${run.tip}`);
  expect([run.read("a"), run.read("b"), run.status()]).toEqual(["2\n", "2\n", ""]);
});

test("conflicts, a merge under way and a detached HEAD are refused", async () => {
  const run = await finished("echo 2 > a");
  run.commit({ a: "3\n" });
  await expect(run.plan()).rejects.toMatchObject(refusal("conflicts with main in a."));
  expect(() => run.git("merge", "muster/r")).toThrow();
  await expect(run.plan()).rejects.toMatchObject(refusal("A merge is under way"));
  run.git("merge", "--abort");
  expect(() => run.git("rebase", "muster/r")).toThrow();
  await expect(run.plan()).rejects.toMatchObject(refusal("A rebase is under way"));
  run.git("rebase", "--abort");
  run.git("switch", "--detach");
  await expect(run.plan()).rejects.toMatchObject(refusal("detached"));
});

test("edited, untracked and ignored files in the way are all named and left alone", async () => {
  const run = await finished(
    "echo > .gitignore; mkdir f; for p in a b new x.log f/g h; do echo 2 > $p; done",
  );
  const mine = { a: "mine", b: "mine", new: "mine", "x.log": "mine", f: "mine", "h/y.log": "mine" };
  run.write(mine);
  run.git("update-index", "--assume-unchanged", "b");
  const before = run.status();
  await expect(run.land()).rejects.toMatchObject(refusal(": a, b, f, h/y.log, new, x.log."));
  expect(Object.keys(mine).map(run.read)).toEqual(Object.values(mine));
  expect(run.status()).toBe(before);
});

test("landing is refused if HEAD moved after the plan", async () => {
  const run = await finished("echo 2 > a");
  const landing = await run.plan();
  run.commit({ b: "2\n" });
  await expect(run.apply(landing)).rejects.toMatchObject(refusal("HEAD moved"));
});

test("a landing that was cut off before the branch moved can be repeated", async () => {
  const run = await finished("echo 2 > a; echo 2 > new; rm b");
  run.git("read-tree", "-m", "-u", "HEAD", run.tip);
  await run.land();
  expect([run.git("rev-parse", "HEAD"), run.status()]).toEqual([run.tip, ""]);
});

test("uncommitted files that still match a working-tree base are accepted", async () => {
  const draft = { a: "draft\n", b: "draft\n", new: "draft\n", scrap: "draft\n" };
  const run = await finished("echo more >> a; echo 1 > b; rm scrap", draft);
  await run.land();
  expect([run.read("a"), run.read("b"), run.read("new")]).toEqual([
    "draft\nmore\n",
    "1\n",
    "draft\n",
  ]);
  expect(run.status()).toBe("");
});

test("a file edited again since a working-tree base is refused", async () => {
  const run = await finished("echo more >> a", { a: "draft\n" });
  run.write({ a: "later\n" });
  await expect(run.land()).rejects.toMatchObject(refusal(": a."));
});

test("committing a working-tree base meanwhile is no conflict", async () => {
  const run = await finished("echo final > a", { a: "draft\n" });
  run.commit({});
  expect(run.git("diff", (await run.plan()).commit, run.tip)).toBe("");
  await run.land();
  expect(run.read("a")).toBe("final\n");
});

test("a sparse checkout takes changes to files that it leaves out", async () => {
  const run = await finished("echo 2 > d/e; echo 2 > a");
  run.git("sparse-checkout", "set", "other");
  await run.land();
  expect([run.git("show", "HEAD:d/e"), run.read("a"), run.status()]).toEqual(["2", "2\n", ""]);
});
