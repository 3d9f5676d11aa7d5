import { expect, test } from "vitest";
import { choose } from "../../src/rules/tries.ts";
import { defaultSettings } from "../../src/settings/flags.ts";
import { refuseFromClient } from "../../src/settings/layers.ts";
import { requireTriesFit, settingsInUse, withReviewerOfTries } from "../../src/settings/tries.ts";
import { makeCheckout } from "../support/checkout.ts";

const merits = (task, more) => ({
  task,
  files: 1,
  findings: 0,
  provingTests: 0,
  lines: 9,
  ...more,
});
const settings = (more) => ({ ...defaultSettings(), ...more });

test.each([
  ["changed something", { files: 0, lines: 0 }, { findings: 1 }],
  ["fewer accepted findings", { findings: 1, provingTests: 3, lines: 1 }, {}],
  ["more new tests", { lines: 1 }, { provingTests: 1 }],
  ["diff is smaller", {}, { lines: 8 }],
])("a later try wins where the reason is: %s", (reason, first, second) => {
  expect(choose([merits("try-1", first), merits("try-2", second)])).toEqual({
    task: "try-2",
    reason: expect.stringContaining(reason),
  });
});

test("a tie goes to the earlier try, and with none that passed there is no choice", () => {
  expect(choose([merits("try-1"), merits("try-2")]).task).toBe("try-1");
  expect(choose([])).toBeUndefined();
});

test.each([
  [{ tries: 17 }, "at most 16"],
  [{ tries: 3, try_model: ["a/b", "a/c"] }, "3 tries, but --try-model names 2 models"],
  [{ try_agent: ["claude", "codex"], try_model: ["a/b"] }, "names 1 model"],
  [{ try_agent: ["claude"] }, "two tries or more"],
  [{ agent: "claude", try_model: ["a/b", "a/c"] }, "picks its own model"],
  [{ tries: 2, plan: "/plan.yaml" }, "--plan"],
  [{ tries: 2, approve_plan: true }, "--approve-plan"],
  [{ tries: 2, remote: "origin" }, "--remote"],
])("%j is refused", (more, reason) => {
  expect(() => requireTriesFit(settings(more))).toThrow(reason);
});

test("tries differ in their workers, and share one reviewer", () => {
  const given = { try_agent: ["claude", "general"], try_model: ["default", "a/small"] };

  expect(settingsInUse(settings({ ...given, model: "a/big" }))).toMatchObject([
    { agent: "claude", review_agent: "general", review_model: "a/big" },
    { agent: "general", model: "a/small", review_agent: "general", review_model: "a/big" },
  ]);
  expect(withReviewerOfTries(settings({ try_agent: ["claude", "codex"] })).review_agent).toBe(
    "claude",
  );
});

test.each([[["claude", "acp:sh"]], ["pane:x"], ['["claude", "\\u0061cp:sh"]']])(
  "only the person may name a program as a try's agent: %j",
  async (try_agent) => {
    await expect(refuseFromClient({ try_agent }, makeCheckout().env)).rejects.toThrow("only you");
  },
);
