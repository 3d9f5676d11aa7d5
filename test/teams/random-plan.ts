import fc from "fast-check";
import { call, fail, type Request, say, write } from "../support/model-server.ts";
import { send, task } from "./team.ts";

const FLAWS = ["none", "none", "none", "red-once", "red", "refused", "overloaded"] as const;
const UPSETS = ["stop", "message", "message", "restart", "restart", "stop-run"] as const;

function node(depth: number) {
  const width = [{ minLength: 2, maxLength: 3 }, { maxLength: 2 }, { maxLength: 0 }][depth];
  return fc.record({
    flaw: fc.constantFrom(...(depth === 0 ? (["none", "red-once"] as const) : FLAWS)),
    updates: fc.nat(depth === 0 ? 0 : 2),
    follows: fc.constantFrom(false, false, true),
    reviewed: fc.constantFrom(false, false, true),
    background: fc.boolean(),
    children: depth === 2 ? fc.constant([]) : fc.array(node(depth + 1), width),
  });
}

/** An upset comes `gap` events after the one before it. */
const upset = fc.record({
  kind: fc.constantFrom(...UPSETS),
  gap: fc.integer({ min: 1, max: 40 }),
  target: fc.nat(20),
});

const scenario = fc.record({
  root: node(0),
  jobs: fc.integer({ min: 1, max: 4 }),
  upsets: fc.array(upset, { minLength: 2, maxLength: 5 }),
});

export function scenarioOf(seed: number) {
  const [{ root, ...rest }] = fc.sample(scenario, { seed, numRuns: 1, unbiased: true });
  return { ...rest, scripts: Object.fromEntries(scriptsOf("root", root)) };
}

export const checkOf = (id: string) => `grep -qx good ${id}.txt`;

function scriptsOf(id: string, plan) {
  const idOf = (n: number) => `${id}-${n}`;
  const tasks = plan.children.map((child, n) =>
    task(idOf(n), {
      checks: [checkOf(idOf(n))],
      after: child.follows && n > 0 ? [idOf(n - 1)] : [],
      acceptance: child.reviewed ? "It is good" : undefined,
    }),
  );
  const calls = [
    write(`${id}.txt`, plan.flaw.startsWith("red") ? "bad\n" : "good\n"),
    ...Array(plan.updates).fill(send("parent", "Still at it.")),
    ...(tasks.length > 0 ? [call("delegate", { tasks, background: plan.background })] : []),
  ];
  const below = plan.children.flatMap((child, n) => scriptsOf(idOf(n), child));
  return [[id, workerOf(id, plan.flaw, calls)], ...below];
}

/** Goes by its history, as a model would: a call that was not run is made again. */
function workerOf(id: string, flaw: string, calls) {
  let requests = 0;
  return ({ body, heard }: Request) => {
    if (flaw === "overloaded" && ++requests === 2) return fail(503);
    const results = body.messages.filter(({ role }) => role === "tool");
    const made = results.filter(({ content }) => !/Not run:|Outcome unknown/.test(`${content}`));
    const mends = flaw === "red-once" && heard.includes("Your work was not accepted.");
    const next = [...calls, ...(mends ? [write(`${id}.txt`, "good\n")] : [])][made.length];
    return next ?? (flaw === "refused" ? fail(400) : say(`Report of ${id}.`));
  };
}
