import { defineConfig } from "vitest/config";
import { SLOW } from "../../vitest.config.ts";

// Soaks and benchmarks. They print their figures, and assert on outcomes alone.
export default defineConfig({
  test: {
    include: ["test/long/*.ts", ...SLOW],
    exclude: ["test/long/vitest.config.ts"],
    globalSetup: "test/support/build.ts",
    disableConsoleIntercept: true,
    fileParallelism: false,
    testTimeout: 3 * 60 * 60 * 1000,
    hookTimeout: 60_000,
  },
});
