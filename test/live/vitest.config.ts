import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/live/*.test.ts"],
    globalSetup: "test/support/build.ts",
    reporters: "verbose",
    disableConsoleIntercept: true,
    // After a wrong key or a server that does not start, the other tests have nothing to add.
    bail: 1,
    testTimeout: 600_000,
    hookTimeout: 60_000,
  },
});
