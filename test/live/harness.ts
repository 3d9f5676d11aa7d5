// The built command, a real model, and what must hold of a run whatever that model did.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { expect, vi } from "vitest";
import { tokensOf } from "../../src/model/usage.ts";
import { makeMuster } from "../support/muster.ts";
import type { Llama } from "./llama-server.ts";

interface Target {
  model: string;
  baseUrl?: string;
  /** All that Muster gets of the person's environment. */
  variables?: Record<string, string>;
}

if (!process.env.LIVE_CHOICE) throw new Error("Start these tests with npm run test:live.");
export const CHOICE: Target | { llama: Llama } = JSON.parse(process.env.LIVE_CHOICE);

/** A small model is slow to read the tools for a team, and nobody is there to answer a question. */
const FLAGS = ["--max-depth", "0", "--unattended", "--max-fixes", "0"];
const LIMITS = ["--max-steps", "4", "--max-tokens", "20000", "--timeout", "8m"];

export function eventually(test: () => unknown) {
  return vi.waitUntil(test, { timeout: 400_000, interval: 100 });
}

/** `check` is the text of the project's one check. */
export function makeLive({ model, baseUrl, variables }: Target, check = "true", files = {}) {
  const muster = makeMuster({ "test.sh": `${check}\n`, ...files });
  const { env, git } = muster;
  Object.assign(env, variables, { MUSTER_MODEL: model, MUSTER_BASE_URL: baseUrl });
  const head = git("rev-parse", "HEAD");

  function start(command: string, ...flags: string[]) {
    const ask = `Run this command: ${command}`;
    const all = [...FLAGS, ...LIMITS, ...flags, "--json"];
    return muster.start(["run", ask, "--check", "sh test.sh", ...all]);
  }

  /** Waits for the run to end, prints what happened, and holds Muster to its promises. */
  async function finish(started: ReturnType<typeof start>) {
    const { code, stdout, stderr } = await started.done;
    expect(stdout, stderr).not.toBe("");
    const run = JSON.parse(stdout);
    console.log((await muster.muster(["log", "root"])).stdout);
    const events = stored("events");
    expect(events.filter(({ kind }) => kind === "fault")).toEqual([]);
    expect(run.decisions).toEqual([]);
    expect(code).toBe({ done: 0, failed: 1, stopped: 1, limited: 3 }[run.status]);
    expectOnlyWholeReplies(run, events);
    expect([git("rev-parse", "HEAD"), git("status", "--porcelain")]).toEqual([head, ""]);
    await muster.until("nothing of the run is left running", () => running(run.run).length === 0);
    if (run.status === "done") expectChecked(run);
    else expect(run.branch).toBeNull();
    return { ...run, events: (kind: string) => events.filter((event) => event.kind === kind) };
  }

  function expectOnlyWholeReplies(run, events) {
    const replies = events.filter(({ kind }) => kind === "reply");
    expect(storedReplies()).toHaveLength(replies.length);
    const counts = replies.map(({ usage }) => tokensOf(usage));
    expect(counts, "The provider must count each reply's tokens.").not.toContain(0);
    expect(tokensOf(run.usage)).toBeGreaterThanOrEqual(counts.reduce((a, b) => a + b, 0));
  }

  /** The check is run once more, outside Muster, on the tree that would land. */
  function expectChecked({ branch, tasks: [{ receipt }] }) {
    const tip = branch ?? head;
    expect(receipt).toMatchObject({
      tree: git("rev-parse", `${tip}^{tree}`),
      checks: [{ command: "sh test.sh", exit: 0 }],
    });
    const copy = join(muster.root, "landed");
    git("worktree", "add", "--detach", copy, tip);
    execFileSync("sh", ["-c", check], { cwd: copy, env: { PATH: env.PATH } });
  }

  function running(run: string) {
    return execFileSync("ps", ["-A", "-ww", "-o", "command="], { encoding: "utf8" })
      .split("\n")
      .filter((line) => line.includes(muster.root) || line.split(" ").includes(run));
  }

  function stored(table: "entries" | "events" | "tasks") {
    const store = new DatabaseSync(join(env.MUSTER_HOME, "store.db"), { readOnly: true });
    try {
      const rows = store.prepare(`select data from ${table}`).all();
      return rows.map(({ data }) => JSON.parse(data));
    } finally {
      store.close();
    }
  }

  function storedReplies() {
    return stored("entries").filter(({ role }) => role === "assistant");
  }

  /** Waits until Muster shows the first words of a reply that has not ended. */
  async function midReply(started: ReturnType<typeof start>) {
    await muster.until("the run has started", () => started.output.stderr.includes("Checks"));
    await eventually(() => stored("tasks")[0].worker.attempt.activity?.text);
    expect(storedReplies()).toEqual([]);
  }

  return { ...muster, start, finish, midReply, storedReplies };
}
