import { NO_USAGE } from "../../src/model/usage.ts";

export const bash = (command) => ["bash", { command }];

/**
 * Makes a model of `choose`, which gives a report, a list of calls, or `{failure}`. Every call costs
 * tokens. `next` gives a number that was never given before.
 */
export function modelOf(world, choose) {
  let counter = 0;
  return ({ history }) => {
    const [, role, task] = /^# (\w+) (\S+):/.exec(history[0].text);
    const since = history.findLastIndex((entry) => entry.role === "assistant") + 1;
    const news = history
      .slice(since)
      .map(({ text }) => text)
      .join("\n");
    const step = history.filter((entry) => entry.role === "assistant").length;
    const chosen = choose({ role, task, step, news, history, next: () => ++counter });
    const usage = { ...NO_USAGE, input: 100 * history.length, output: 1 + world.dice.below(9) };
    world.ledger.tokens.served += usage.output;
    if (chosen.failure) return { failure: { message: "A fault.", ...chosen.failure }, usage };
    const calls = typeof chosen === "string" ? [] : chosen;
    const parts = calls.map(([name, input], at) => {
      const id = `c${history.length}_${at}`;
      return { type: "call", id, providerId: id, name, input: JSON.stringify(input) };
    });
    if (parts.length === 0) parts.push({ type: "text", text: chosen });
    return { reply: { role: "assistant", model: "simulated/model", parts }, usage };
  };
}
