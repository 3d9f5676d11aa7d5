import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/**
 * These wait on real takeovers and polls, or start a browser, installs or whole runs many times.
 * `npm run test:slow` runs them, and so does CI.
 */
export const SLOW = [
  "test/acp/choosing.test.ts",
  "test/acp/work.test.ts",
  "test/action/action.test.ts",
  "test/asking/attachments.test.ts",
  "test/asking/question.test.ts",
  "test/attention/asking.test.ts",
  "test/backlog/backlog.test.ts",
  "test/cli/typing.test.ts",
  "test/daily/completion.test.ts",
  "test/daily/path.test.ts",
  "test/decisions/kinds.test.ts",
  "test/evidence/runs.test.ts",
  "test/evidence/verifiers.test.ts",
  "test/evidence/verify-command.test.ts",
  "test/fleet/connecting.test.ts",
  "test/fleet/fleet.test.ts",
  "test/forge/gitea.test.ts",
  "test/forge/tokens.test.ts",
  "test/forge/github/*.test.ts",
  "test/forge/gitlab/*.test.ts",
  "test/landing/slow/*.test.ts",
  "test/machine/shortages.test.ts",
  "test/mcp/real-servers.test.ts",
  "test/mcp/runs.test.ts",
  "test/model/bundled.test.ts",
  "test/model/cloud-runs.test.ts",
  "test/pane-worker/runs.test.ts",
  "test/panes/commands.test.ts",
  "test/project/installs.test.ts",
  "test/pull-requests/following.test.ts",
  "test/runners/slow/*.test.ts",
  "test/runners/vitest.test.ts",
  "test/runs/crashes.test.ts",
  "test/runs/freezes.test.ts",
  "test/runs/landing.test.ts",
  "test/runs/real-git.test.ts",
  "test/shell-tools/task-command.test.ts",
  "test/store/migrations.test.ts",
  "test/teams/guard.test.ts",
  "test/teams/landing.test.ts",
  "test/teams/random-plans.test.ts",
  "test/tries/runs.test.ts",
  "test/web/api.test.ts",
  "test/web/{acting,app,looks,review,truth}.test.ts",
];

const OTHER_SYSTEMS = process.platform === "darwin" ? [] : ["test/**/*.darwin.test.ts"];

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // These install what they need: `npm run test:package`, `test:agents` and `test:live` run them.
    exclude: [
      "test/package/**",
      "test/long/**",
      ...SLOW,
      "test/agents/**",
      "test/live/**",
      ...OTHER_SYSTEMS,
    ],
    globalSetup: "test/support/build.ts",
    reporters: "dot",
    // Most tests wait on git and shells, so one more worker than cores keeps them busy.
    maxWorkers: availableParallelism() + 1,
    testTimeout: 60_000,
    hookTimeout: 60_000,
  },
});
