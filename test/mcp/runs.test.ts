import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { isRunning, makeLibrary, slowOnce } from "../support/library.ts";
import { bash, call, startModel } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const SERVER = join(import.meta.dirname, "scripted-server.mjs");
const facts = (input = {}, server = "s") => call(`mcp__${server}__facts`, input);
const staying = { command: "node", args: [SERVER], env: { STAYS: "1" } };

function configOf(mcpServers) {
  const file = join(tempFolder(), "mcp.json");
  writeFileSync(file, JSON.stringify({ mcpServers }));
  return file;
}

test("each task has a server of its own, whose files land, and a broken one is named once", async () => {
  const tasks = [{ id: "a", title: "A", description: "Write a.txt" }];
  const { run, model, git, events } = await makeLibrary({
    root: [facts(), call("delegate", { tasks })],
    a: [facts({ write: "a.txt" })],
  });
  const { branch } = await run({ mcp_config: configOf({ s: staying, no: { command: "false" } }) });
  const pids = ["root", "a"].map((id) => JSON.parse(model.of(id)[1].news).pid);
  expect(new Set(pids).size).toBe(2);
  expect(pids.filter(isRunning)).toEqual([]);
  expect(git("show", `${branch}:a.txt`)).toContain("written");
  expect(git("status", "--porcelain", "--ignored")).toBe("");
  const notices = (await events("notice")).filter(({ text }) => text.includes("MCP server no"));
  expect(notices).toHaveLength(1);
});

test("a task's server is ended when it has waited for long", async ({ onTestFinished }) => {
  const slow = slowOnce(tempFolder());
  const tasks = [{ id: "a", title: "A", description: "Take long" }];
  const { start, model } = await makeLibrary({
    root: [facts(), call("delegate", { tasks })],
    a: [bash(slow.command)],
  });
  const { setTimeout: real } = globalThis;
  const hasten = (act, ms, ...more) => real(act, ms === 5 * 60_000 ? 100 : ms, ...more);
  vi.stubGlobal("setTimeout", hasten);
  onTestFinished(() => vi.unstubAllGlobals());
  await start({ mcp_config: configOf({ s: staying }) });
  await slow.started();
  const { pid } = JSON.parse(model.of("root")[1].news);
  await expect(until("the server has ended", () => !isRunning(pid))).resolves.toBe(true);
});

test("a server is ended by a resume after a crash, and by a stop", async () => {
  const { start, muster, root } = makeMuster();
  const mark = join(root, "pid");
  const sleep = (name) => bash(`touch ${root}/${name}; sleep 300`);
  const model = await startModel({ root: [sleep("1"), facts(), facts({}, "gone"), sleep("2")] });
  const config = configOf({ s: { ...staying, env: { STAYS: "1", MARK: mark } }, gone: staying });
  const flags = ["--model", model.name, "--base-url", model.url, "--sandbox", "off"];
  const first = start(["run", "Do it", ...flags, "--mcp-config", config]);
  await until("the agent is at work", () => existsSync(join(root, "1")));
  await first.kill();
  const before = Number(readFileSync(mark, "utf8"));
  expect(isRunning(before)).toBe(true);

  writeFileSync(config, JSON.stringify({ mcpServers: { s: staying, gone: { command: "false" } } }));
  start(["resume"]);
  await until("the agent is at work again", () => existsSync(join(root, "2")));
  const [after, missing] = model
    .of("root")
    .slice(-2)
    .map(({ news }) => news);
  expect([before, JSON.parse(after).pid].map(isRunning)).toEqual([false, true]);
  expect(missing).toContain("did not start again");
  await muster(["stop"]);
  expect(isRunning(JSON.parse(after).pid)).toBe(false);
});

needs("bubblewrap").test(
  "a server that is the project's own code runs in the sandbox",
  async () => {
    const script = { root: [] };
    const { run, model, top } = await makeLibrary(script, {
      "s.mjs": readFileSync(SERVER, "utf8"),
    });
    script.root.push(facts({ write: join(top, "x") }), facts({ write: "y" }));
    const mcp_config = configOf({ s: { command: "node", args: ["s.mjs"] } });
    const { tasks } = await run({ mcp_config, sandbox: "on" });
    expect(model.of("root")[1].news).toContain("read-only file system");
    expect(JSON.parse(model.of("root")[2].news).input).toEqual({ write: "y" });
    expect(tasks[0].receipt.sandboxed).toBe(true);
  },
);
