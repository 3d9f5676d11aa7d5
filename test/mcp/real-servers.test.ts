// Four servers from their makers' packages, through the built command.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { findProgram } from "../../src/shell/find-program.ts";
import { npmPackages, pythonPackages } from "../runners/tools.ts";
import { call, startModel } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";
import { needs } from "../support/needs.ts";

const { test } = needs("chromium", "python3-venv");

async function servePage() {
  const server = createServer((_, response) =>
    response.setHeader("content-type", "text/html").end("<h1>Hello from loopback</h1>"),
  ).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}/`;
}

function realServers(checkout) {
  const installed = npmPackages(
    "@modelcontextprotocol/server-filesystem@2026.8.31",
    "@modelcontextprotocol/server-everything@2026.8.31",
    "@playwright/mcp@0.0.86",
  );
  const bin = (name) => join(installed, ".bin", name);
  const [chromium] = findProgram("chromium", process.env);
  return {
    files: { command: bin("mcp-server-filesystem"), args: [checkout] },
    everything: { command: bin("mcp-server-everything") },
    git: {
      command: join(pythonPackages("mcp-server-git==2026.10.19"), "mcp-server-git"),
      args: ["--repository", checkout],
    },
    browser: {
      command: bin("playwright-mcp"),
      args: ["--headless", "--no-sandbox", "--isolated", `--executable-path=${chromium}`],
    },
  };
}

test("real servers work in the workspace, and leave the checkout alone", {
  timeout: 300_000,
}, async () => {
  const { top, root, git, json } = makeMuster();
  const config = join(root, "mcp.json");
  writeFileSync(config, JSON.stringify({ mcpServers: realServers(top) }));
  const steps = [
    ["files__write_file", { path: "note.txt", content: "noted" }, /wrote to/],
    ["git__git_status", { repo_path: "." }, /note\.txt/],
    ["everything__get-roots-list", {}, /work\/root/],
    ["everything__get-structured-content", { location: "Chicago" }, /^\{"temperature[^\n]*$/],
    ["everything__get-tiny-image", {}, /\[image\/png\]/],
    ["browser__browser_navigate", { url: await servePage() }, /Page URL/],
    ["browser__browser_snapshot", {}, /Hello from loopback/],
    ["browser__browser_take_screenshot", {}, /\[image\/png\]/],
  ];
  const model = await startModel({
    root: steps.map(([name, input]) => call(`mcp__${name}`, input)),
  });
  const flags = ["--model", model.name, "--base-url", model.url, "--mcp-config", config];
  const { branch } = await json(["run", "Write a note", ...flags]);

  const news = model.of("root").map((request) => request.news);
  expect(news.slice(1)).toEqual(steps.map(([, , heard]) => expect.stringMatching(heard)));
  expect(git("diff", "--name-only", "main", branch)).toBe("note.txt");
  expect(git("status", "--porcelain", "--ignored")).toBe("");
});
