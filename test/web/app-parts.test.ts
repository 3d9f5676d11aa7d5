import fc from "fast-check";
import { expect, test } from "vitest";
import { place } from "../../src/web/app/run/layout.ts";
import { NODE } from "../../src/web/app/run/shape.ts";
import { rowsOf } from "../../src/web/app/task/rows.ts";

test("every task of a plan gets a box that overlaps no other", () => {
  const plans = fc.array(fc.tuple(fc.nat(), fc.array(fc.nat(), { maxLength: 2 })), {
    maxLength: 30,
    size: "max",
  });
  const property = fc.property(plans, fc.boolean(), (picks, downward) => {
    const children = picks.map(([parent, after], index) => ({
      id: `t${index + 1}`,
      parent: parent % 3 === 0 ? `t${parent % (index + 1)}` : "t0",
      after: index === 0 ? [] : after.map((pick) => `t${1 + (pick % index)}`),
    }));
    const tasks = [{ id: "t0", parent: null, after: [] }, ...children];
    const { boxes } = place({ tasks, width: 1000, downward });
    const overlap = (a, b) => Math.abs(a.x - b.x) < NODE.width && Math.abs(a.y - b.y) < NODE.height;
    expect(boxes.map(({ id }) => id).sort()).toEqual(tasks.map(({ id }) => id).sort());
    expect(boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b)))).toEqual([]);
  });
  fc.assert(property, { seed: 1, numRuns: 25 });
});

test("a result joins its call across pages, and stands alone while the call is not loaded", () => {
  const called = [{ position: 1, parts: [{ kind: "call", call: "a" }] }];
  const result = { kind: "result", call: "a", text: "ok" };
  const answered = [{ position: 2, parts: [result] }];
  expect(rowsOf([called, answered])).toMatchObject([[{ result }], []]);
  expect(rowsOf([answered])).toMatchObject([[{ part: result }]]);
});
