import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { makeLibrary } from "../support/library.ts";
import { call, say, startModel, write } from "../support/model-server.ts";
import { builtCli, makeMuster } from "../support/muster.ts";

async function withNotes(scripts, save = (text) => text) {
  const world = await makeLibrary(scripts);
  const notes = join(world.root, "notes.txt");
  Object.assign(world.env, { NOTES_FILE: notes, MUSTER_API_KEY: "dummy" });
  const args = [join(import.meta.dirname, "notes-server.mjs")];
  const servers = { notes: { command: "node", args, env: { NOTES: `\${NOTES_FILE}` } } };
  const mcp_config = join(world.root, "mcp.json");
  writeFileSync(mcp_config, save(JSON.stringify({ mcpServers: servers }, null, 2)));
  return { ...world, notes, mcp_config };
}

const add = (text) => call("mcp__notes__add", { text });

test("an agent uses a server's tools, which outlive its death and never see the model's key", async () => {
  const asWindowsSavesIt = (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`;
  const { run, model, mcp_config } = await withNotes(
    { root: [add("one"), add("die"), call("mcp__notes__list", {})] },
    asWindowsSavesIt,
  );
  const result = await run({ mcp_config });
  const news = model.of("root").map((request) => request.news);
  expect(news.slice(1)).toEqual([
    "Added.",
    expect.stringMatching(/exited with code 1/),
    expect.stringMatching(/^Notes: one Key: undefined\s+\[The server was started again/),
  ]);
  expect(result.tasks[0].receipt.sandboxed).toBe(false);
  expect(model.of("review:root")[0].tools).not.toContain("mcp__notes__add");
});

test("a hold covers a server's tool by its name, and a read-only agent gets only those that read", async () => {
  const { run, model, mcp_config, notes } = await withNotes({ root: [add("one")] });
  const held = await run({ mcp_config, hold: ["mcp__notes__a*"] });
  expect([held.decisions[0].kind, existsSync(notes)]).toEqual(["permission", false]);
  await run({ mcp_config, approve_plan: true });
  expect(model.of("root").at(-1).news).toContain("You only read");
  expect(existsSync(notes)).toBe(false);
});

test.each([
  ['{"mcpServers": {"a": {"command": x}}}', /not valid JSON/],
  ['{"tools": {}}', /mcpServers is missing/],
  ['{"mcpServers": {"a": {"args": []}}}', /mcpServers.a needs a command/],
])("the file %s starts nothing", async (text, message) => {
  const { start, mcp_config, model } = await withNotes({}, () => text);
  await expect(start({ mcp_config })).rejects.toMatchObject({
    kind: "input",
    message: expect.stringMatching(message),
  });
  expect(model.requests).toEqual([]);
});

test("a client starts, follows and amends a run, and cannot set what only a person may", async () => {
  const { top, env } = makeMuster();
  const model = await startModel({
    root: [write("a.txt", "one"), say("Done."), write("a.txt", "two")],
  });
  const client = new Client({ name: "test", version: "1" });
  const variables = { ...env, MUSTER_MODEL: model.name, MUSTER_BASE_URL: model.url };
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [builtCli(), "mcp"],
      cwd: top,
      env: variables,
    }),
  );
  onTestFinished(() => client.close());
  const text = async (name, input) =>
    (await client.callTool({ name, arguments: input })).content[0].text;
  const use = async (name, input = {}) => JSON.parse(await text(name, input));

  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain("answer");
  for (const settings of [
    { sandbox: "off" },
    { land: true },
    { agent: "acp:sh" },
    { gate: "true" },
  ]) {
    expect(await text("run", { ask: "Do it", settings })).toContain(
      `${Object.keys(settings)} in an MCP call is refused`,
    );
  }
  const { run } = await use("run", { ask: "Do it", settings: { check: ["test -s a.txt"] } });
  expect((await use("status", { run, wait_seconds: 50 })).status).toBe("done");
  await use("send", { task: `${run}/root`, text: "Make it two" });
  await use("status", { wait_seconds: 50 });
  expect((await use("diff")).patch).toContain("+two");
  expect(await use("inbox")).toEqual([]);
});
