import { statSync } from "node:fs";
import { expect, test } from "vitest";
import { builtCli } from "../support/muster.ts";

// Node compiles the entry at every start, and no cache helps. A part that it reaches by mistake
// belongs in `PARTS`, in scripts/bundle.mjs.
test("the command's entry holds only what must start at once", () => {
  expect(statSync(builtCli()).size).toBeLessThan(50_000);
});
