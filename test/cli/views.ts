import { styleOf } from "../../src/cli/terminal/style.ts";

export const page = (columns = 80) => ({ style: styleOf(false), columns, isTerminal: false });
export const terminal = (columns = 80) => ({ ...page(columns), isTerminal: true });

export const USAGE = { input: 12_000, output: 345, cacheRead: 0, cacheWrite: 0, usd: 0.25 };

export const RECEIPT = {
  tree: "a".repeat(40),
  checks: [{ command: "npm test", exit: 0, ms: 1200, output: "", retries: 0 }],
  verdict: "holds",
  reason: "It adds.",
  waived: [],
  waivedTests: [],
  tests: null,
  findings: [],
  notes: [],
  acceptedChanges: [],
  sandboxed: true,
};

export const task = (id, more = {}) => ({
  id,
  parent: id === "root" ? null : "root",
  title: `Title of ${id}`,
  after: [],
  status: "running",
  outcome: null,
  result: null,
  receipt: null,
  kept: null,
  activity: null,
  underWay: [],
  steps: 3,
  toolCalls: 2,
  compactions: 0,
  usage: USAGE,
  fixes: 0,
  startedAt: 0,
  endedAt: null,
  ...more,
});

export const decision = (more = {}) => ({
  id: "d7",
  checkout: "/project",
  run: "k3f9",
  task: "root",
  kind: "question",
  to: "facilitator",
  text: "Which zone?",
  options: ["UTC", "local"],
  recommended: "UTC",
  openedAt: 0,
  ...more,
});

export const run = (more = {}) => ({
  run: "k3f9",
  status: "running",
  title: "Fix the date bug",
  checkout: "/project",
  branch: null,
  kept: null,
  pr: null,
  pullRequest: null,
  waitingFor: null,
  goal: null,
  resumesAt: null,
  report: null,
  usage: USAGE,
  size: null,
  landedOn: null,
  progress: { done: 0, total: 1 },
  startedAt: 0,
  endedAt: null,
  elapsedMs: 65_000,
  time: {},
  model: "compatible/scripted",
  addresses: {},
  checks: ["npm test"],
  attachments: [],
  readOnly: false,
  checksInferred: false,
  origins: { setup: null, checks: [{ command: "npm test", kind: "given" }], leftOut: [] },
  limits: { budget: null, maxTokens: null, timeoutMs: null },
  tasks: [task("root")],
  tries: [],
  decisions: [],
  unread: [],
  ...more,
});

export const event = (more) => ({ run: "k3f9", seq: 1, at: 0, task: "root", ...more });
