// A small project with real tests, and a worker that changes it, for the tests of the review page.
import { call, say, write } from "../support/model-server.ts";

const FILLER = Array.from({ length: 12 }, (_, at) => `export const RATE_${at} = ${at};\n`).join("");

const price = (body) => `${FILLER}
/** The price of an order, in cents. */
export function total(items) {
${body}
}
`;

const tests = (more, old = "test") => `import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/price.mjs";

test("adds the items up", () => assert.equal(total([{ cents: 100 }, { cents: 50 }]), 150));
${old}("charges a large order in full", () => assert.equal(total([{ cents: 20000 }]), 20000));
${more}`;

const SUM = "  const sum = items.reduce((cents, item) => cents + item.cents, 0);";

export const SHOP = {
  "src/price.mjs": price(`${SUM}\n  return sum;`),
  "test/price.test.mjs": tests(""),
  "docs/old.md": "How prices are worked out.\nEach is in cents.\n",
};

export const SETTINGS = { check: ["node --test"] };

export const DISCOUNT = [
  write("src/price.mjs", price(`${SUM}\n  return sum > 10000 ? sum * 0.9 : sum;`)),
  write(
    "test/price.test.mjs",
    tests(
      'test("takes a tenth off", () => assert.equal(total([{ cents: 20000 }]), 18000));\n',
      "test.skip",
    ),
  ),
  call("bash", { command: "mv docs/old.md docs/prices.md" }),
  say("Take a tenth off large orders\n\nOrders over **100 dollars** now cost `sum * 0.9`."),
];

export const ROUNDING = [
  write("src/price.mjs", price(`${SUM}\n  return sum > 10000 ? Math.round(sum * 0.9) : sum;`)),
  say("Round the discount"),
];

export const ACCEPTS = call("verdict", {
  result: "holds",
  reason: "An order of 200 dollars costs 180.",
  accepted_changes: ["test/price.test.mjs"],
});
