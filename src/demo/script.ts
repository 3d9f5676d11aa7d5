// The demo's repository, its ask, and all that its model says.
import type { Script } from "./scripted-model.ts";

export const ASK = "Fix the date bug: February has 29 days in a leap year.";
export const CHECK = "node calendar.test.mjs";

export const FILES = {
  "calendar.mjs": `const DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export function daysInMonth(year, month) {
  return DAYS[month - 1];
}
`,
  "calendar.test.mjs": `import assert from "node:assert/strict";
import { daysInMonth } from "./calendar.mjs";

assert.equal(daysInMonth(2023, 1), 31, "January has 31 days");
assert.equal(daysInMonth(2023, 2), 28, "2023 is not a leap year");
assert.equal(daysInMonth(2024, 2), 29, "2024 is a leap year");
assert.equal(daysInMonth(1900, 2), 28, "1900 is not a leap year");
assert.equal(daysInMonth(2000, 2), 29, "2000 is a leap year");
`,
};

const PROBE = `node -e 'import("./calendar.mjs").then((m) => console.log([2100, 2400].map((y) => m.daysInMonth(y, 2))))'`;

export const SCRIPT: Script = {
  "Task root": [
    {
      text: "I will start with how the days are counted.",
      calls: [["read", { path: "calendar.mjs" }]],
    },
    {
      text: "The year is ignored. Every fourth February needs one more day.",
      calls: [
        [
          "edit",
          {
            path: "calendar.mjs",
            old: "  return DAYS[month - 1];",
            new: "  const isLeap = year % 4 === 0;\n  return month === 2 && isLeap ? 29 : DAYS[month - 1];",
          },
        ],
      ],
    },
    { text: "Leap years work now, and the tests should pass." },
    {
      text: "Muster's check caught 1900: I forgot the rule for centuries.",
      calls: [
        [
          "edit",
          {
            path: "calendar.mjs",
            old: "year % 4 === 0",
            new: "year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0)",
          },
        ],
      ],
    },
    { text: "This time I will run the tests myself.", calls: [["bash", { command: CHECK }]] },
    { text: "February now has 29 days in leap years, by the full Gregorian rule." },
  ],
  "Review root": [
    {
      text: "The tests stop at 2024, so I will try 2100 and 2400.",
      calls: [["bash", { command: PROBE }]],
    },
    {
      text: "Both are right.",
      calls: [
        ["verdict", { result: "holds", reason: "February has 28 days in 2100 and 29 in 2400." }],
      ],
    },
  ],
};
