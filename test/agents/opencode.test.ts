import { expect, test } from "vitest";
import { keyCases } from "./key-cases.ts";
import { makeWorker, workerCases } from "./worker-cases.ts";

workerCases("opencode");
keyCases("opencode", "ANTHROPIC_API_KEY");

test("a user's own rule still denies, and other commands still meet the policy", async () => {
  const { json, requests, run } = await makeWorker("opencode", ({ calls }) => ({
    command: calls.length === 0 ? "touch denied.txt" : "touch held.txt",
  }));
  const env = { OPENCODE_PERMISSION: JSON.stringify({ bash: { "touch denied*": "deny" } }) };

  const { decisions } = await json(run("--no-review", "--hold", "touch *"), 4, { env });

  expect(requests[1].news).toContain("touch denied*");
  expect(decisions).toMatchObject([{ text: expect.stringContaining("touch held.txt") }]);
});
