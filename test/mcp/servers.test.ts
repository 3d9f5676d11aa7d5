// biome-ignore-all lint/suspicious/noTemplateCurlyInString: config files name variables so
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, type ServerResponse } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { McpClient } from "../../src/mcp/client.ts";
import { createShells } from "../../src/shell/bash-shell.ts";
import { writeFiles } from "../support/checkout.ts";
import { IMAGES } from "../support/images.ts";
import { isRunning } from "../support/library.ts";
import { tempFolder } from "../support/temp.ts";

const SERVER = join(import.meta.dirname, "scripted-server.mjs");
const SOURCE = readFileSync(SERVER, "utf8");
const scripted = (env = {}) => ({ command: "node", args: [SERVER], env });
const listing = (...tools) => scripted({ TOOLS: JSON.stringify(tools) });
const { signal } = new AbortController();

/** `config` gives the servers, or the whole text of the file. */
async function connect(config, { files = {}, variables = {}, at = "checkout/.mcp.json" } = {}) {
  const root = tempFolder();
  const [checkout, directory] = [join(root, "checkout"), join(root, "work")];
  const given = typeof config === "function" ? config({ root, checkout }) : config;
  const text = typeof given === "string" ? given : JSON.stringify({ mcpServers: given });
  writeFiles(root, { "checkout/a": "", "work/a": "", [at]: text, ...files });
  const env = { PATH: process.env.PATH, HOME: root, ...variables };
  const spec = { owner: root, directory, outputDirectory: root, variables: {} };
  const shell = createShells({ env, passEnv: ["OPENAI_API_KEY"] }).open(spec);
  const client = new McpClient(join(root, at), { shell, checkout, outputFolder: root }, env);
  onTestFinished(() => client.close().then(() => shell.close()));
  const { tools, leftOut } = await client.offer(signal);
  const call = (input = {}, at = 0) => tools[at].run(input, { shell, signal, callId: "1" });
  const facts = async (input = {}, at = 0) => JSON.parse((await call(input, at)).text);
  return { root, checkout, directory, client, tools, leftOut, call, facts };
}

test("what an entry says of the checkout, its server is told of the workspace", async () => {
  const { facts, directory, checkout } = await connect(
    ({ checkout }) => ({
      s: {
        command: "node",
        args: ["s.mjs", checkout, `--repo=${checkout}/lib`, `${checkout}-2`, "dev.db"],
        env: { DB: "sqlite:///${workspaceFolder}/dev.db" },
      },
    }),
    {
      files: { "checkout/s.mjs": "", "work/s.mjs": SOURCE, "checkout/dev.db": "" },
      variables: { OPENAI_API_KEY: "dummy" },
    },
  );
  const { env, ...told } = await facts();
  expect(told).toMatchObject({
    cwd: directory,
    script: `${directory}/s.mjs`,
    args: [directory, `--repo=${directory}/lib`, `${checkout}-2`, `${directory}/dev.db`],
    hasRoots: false,
  });
  expect([env.DB, env.OPENAI_API_KEY]).toEqual([`sqlite:///${directory}/dev.db`, undefined]);
});

test.each([
  ["beside a file outside the checkout", "own/mcp.json", "own/s.mjs"],
  ["that only the checkout has", "checkout/.cursor/mcp.json", "checkout/s.mjs"],
])("a script %s is found, and runs in the workspace", async (_, at, script) => {
  const servers = { s: { command: "node", args: ["./s.mjs"] } };
  const { facts, root, directory } = await connect(servers, { at, files: { [script]: SOURCE } });
  expect(await facts()).toMatchObject({
    script: join(root, script),
    cwd: directory,
    hasRoots: true,
  });
});

test("a file for VS Code is read with its comments, inputs and envFile", async () => {
  const text = `{
    // See https://example.com
    "inputs": [{ "id": "api-key", "type": "promptString" }],
    "servers": {
      "off": { "disabled": true },
      "s": {
        "type": "stdio", "command": "node", "args": ["${SERVER}", 8080, "\${userHome}/x"],
        "cwd": "\${workspaceFolder}/lib", "envFile": "\${workspaceFolder}/.env",
        "env": { "A": "\${input:api-key}", "B": "\${env:ONE}", "C": "\${NONE:-c}", "ONE": null },
      },
    },
  }`;
  const { facts, root, directory } = await connect(text, {
    files: { "work/lib/a": "", "checkout/.env": '\uFEFFD="d"\r\nA=no\r\n' },
    variables: { API_KEY: "a", ONE: "b" },
  });
  const { env, args, cwd } = await facts();
  expect([env.A, env.B, env.C, env.D, env.ONE]).toEqual(["a", "b", "c", "d", undefined]);
  expect([args, cwd]).toEqual([["8080", `${root}/x`], `${directory}/lib`]);
});

test("servers start side by side, and each that fails is named with its reason and no secret", async () => {
  const complaint = 'echo "usage: $0"; printf "\\033[31m$A $B db://u:hunter2@h" >&2; exit 3';
  const { tools, leftOut } = await connect(
    ({ root }) => ({
      first: scripted({ MARK: `${root}/1`, AFTER: `${root}/2` }),
      second: scripted({ MARK: `${root}/2`, AFTER: `${root}/1` }),
      loud: {
        command: "sh",
        args: ["-c", complaint, "--token=flag-secret"],
        env: { A: "${TOKEN}", B: "written-secret" },
      },
      absent: { command: "no-such-program" },
      unset: { url: "${TRACKER_URL}/mcp" },
      socket: { type: "ws", url: "ws://127.0.0.1/mcp" },
    }),
    { variables: { TOKEN: "variable-secret" } },
  );
  expect(tools.map(({ name }) => name)).toEqual(["mcp__first__facts", "mcp__second__facts"]);
  expect(leftOut).toEqual([
    expect.stringMatching(/loud is left out. It exited with code 3.*usage: --token=\[--token\]/s),
    expect.stringMatching(/absent is left out.*no-such-program.*not found/s),
    "The MCP server unset is left out. It uses the variable TRACKER_URL, which is not set.",
    expect.stringContaining("must start with http"),
  ]);
  expect(leftOut[0]).toContain("[TOKEN] [B] db://u:[password]@h");
  expect(leftOut[0]).not.toContain("\x1b");
});

test("a server that never answers is ended and left out", async () => {
  const { leftOut, directory } = await connect(
    { s: { command: "sh", args: ["-c", "echo $$ > pid; exec sleep 300"] } },
    { variables: { MCP_TIMEOUT: "500" } },
  );
  expect(leftOut).toEqual([expect.stringContaining("not ready within 0.5 s")]);
  expect(isRunning(Number(readFileSync(join(directory, "pid"), "utf8")))).toBe(false);
});

test("a tool that cannot be offered costs no other, and a renamed argument gets its name back", async () => {
  const { tools, leftOut, facts } = await connect({
    s: listing(
      { name: "a.b", inputSchema: { properties: { "filter[id]": { type: "string" } } } },
      { name: "text", inputSchema: { type: "string" } },
      { name: "twice", description: null },
      { name: "twice" },
    ),
  });
  expect(tools.map(({ name }) => name)).toEqual([
    expect.stringMatching(/^mcp__s__a_b_\w{6}$/),
    "mcp__s__twice",
  ]);
  expect(leftOut).toEqual([expect.stringMatching(/tool text of the MCP server s is left out/)]);
  expect((await facts({ filter_id_: "7" })).input).toEqual({ "filter[id]": "7" });
});

test("a result keeps its structured content, and only an image that a provider would take", async () => {
  const { call } = await connect({ s: scripted() });
  const text = (text) => ({ type: "text", text });
  const image = (bytes) => ({
    type: "image",
    mimeType: "image/png",
    data: bytes.toString("base64"),
  });
  const textOf = async (content, structuredContent?) =>
    (await call({ answer: { content, structuredContent } })).text;
  expect(await textOf([text("Found 1.")], { id: 7 })).toBe('Found 1.\n{"id":7}');
  expect(await textOf([text('{ "id": 7 }')], { id: 7 })).toBe('{ "id": 7 }');
  expect(await textOf([text("words")], { result: "words" })).toBe("words");

  const jpeg = IMAGES["image/jpeg"];
  const content = [Buffer.from("<svg/>"), jpeg.subarray(0, 40), jpeg, jpeg].map(image);
  expect(await call({ answer: { content: [...content, { type: "hologram" }] } })).toEqual({
    text: expect.stringMatching(
      /not a PNG.*\n.*damaged.*\n\[image\/jpeg\]\n.*one image.*\n.*hologram/,
    ),
    image: { mediaType: "image/jpeg", base64: jpeg.toString("base64") },
  });
});

/** A server over HTTP, which answers `goneStatus` to a session that it does not know. */
async function serveHttp({ goneStatus = 404, isSse = false } = {}) {
  const sessions = new Set();
  const calls = [];
  let stream: ServerResponse;
  const resultOf = ({ method, params }) => {
    if (method === "tools/list") return { tools: [{ name: "count" }] };
    if (method === "tools/call") return { content: [{ type: "text", text: `${calls.push(1)}` }] };
    const serverInfo = { name: "s", version: "1" };
    return { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  };
  const server = createServer(async (request, response) => {
    const { authorization, "mcp-session-id": given } = request.headers;
    const startStream = () => response.writeHead(200, { "content-type": "text/event-stream" });
    if (authorization !== "Bearer right") return response.writeHead(401).end(authorization);
    if (request.method === "DELETE") return response.end(String(sessions.delete(given)));
    if (isSse && request.method === "GET") {
      stream = startStream();
      return stream.write("event: endpoint\ndata: /post\n\n");
    }
    if (request.method === "GET" || (isSse && request.url !== "/post"))
      return response.writeHead(405).end();
    if (given && !sessions.has(given)) return response.writeHead(goneStatus).end("No such session");
    const message = await json(request);
    if (message.id === undefined) return response.writeHead(202).end();
    if (message.params?.arguments?.die)
      return startStream().write(": working\n\n", () => response.destroy());
    const answer = JSON.stringify({ jsonrpc: "2.0", id: message.id, result: resultOf(message) });
    if (isSse) return stream.write(`data: ${answer}\n\n`, () => response.writeHead(202).end());
    const session = given ?? randomUUID();
    sessions.add(session);
    response.writeHead(200, { "content-type": "application/json", "mcp-session-id": session });
    response.end(answer);
  }).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/mcp`;
  return { sessions, entry: { url, headers: { Authorization: "Bearer right" } } };
}

test.each([404, 400])(
  "a session that ends with %i is started again, and is ended after use",
  async (goneStatus) => {
    const { entry, sessions } = await serveHttp({ goneStatus });
    const { call, client } = await connect({ s: entry });
    expect((await call()).text).toBe("1");
    sessions.clear();
    expect((await call()).text).toMatch(/^2\s+\[The server was started again/);
    await client.close();
    expect(sessions.size).toBe(0);
  },
);

test("a call whose stream breaks fails, and is not made again", async () => {
  const { call } = await connect({ s: (await serveHttp()).entry });
  expect(await call({ die: true })).toMatchObject({ isError: true });
  expect((await call()).text).toBe("1");
});

test("a url with no type may be an SSE server, and a refused token is not shown", async () => {
  const { entry } = await serveHttp({ isSse: true });
  const refused = { ...entry, headers: { Authorization: "Bearer wrong-token" } };
  const { call, leftOut } = await connect({ s: entry, refused });
  expect((await call()).text).toBe("1");
  expect(leftOut).toEqual([expect.stringMatching(/refused is left out.*401.*\[Authorization\]$/)]);
});
