// The real agent programs, at pinned versions, in a cache outside the repository.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";

const PLATFORM = `${process.platform}-${process.arch}`;

/** `commands` gives each command's file under node_modules. No install script runs to link them. */
const PROGRAMS = {
  claude: {
    spec: "@agentclientprotocol/claude-agent-acp@0.101.0",
    commands: {
      "claude-agent-acp": ".bin/claude-agent-acp",
      claude: `@anthropic-ai/claude-agent-sdk-${PLATFORM}/claude`,
    },
  },
  codex: {
    spec: "@agentclientprotocol/codex-acp@2.13.0",
    // The adapter allows a range of these.
    pins: ["@openai/codex@0.172.0"],
    commands: { "codex-acp": ".bin/codex-acp", codex: ".bin/codex" },
  },
  gemini: { spec: "@google/gemini-cli@0.72.0", commands: { gemini: ".bin/gemini" } },
  opencode: {
    spec: "opencode-ai@1.19.5",
    commands: { opencode: `opencode-${PLATFORM}/bin/opencode` },
  },
};

export const NAMES = Object.keys(PROGRAMS);

function folderOf(name, cache) {
  const { spec, pins = [] } = PROGRAMS[name];
  return join(cache, [name, ...[spec, ...pins].map((one) => one.split("@").at(-1))].join("-"));
}

/** The folder to put on PATH for this agent's commands. */
export const binOf = (name, cache) => join(folderOf(name, cache), "bin");

/** The folder gets its name last, so an install that was cut off is never taken for a whole one. */
export function install(name, cache) {
  const folder = folderOf(name, cache);
  if (existsSync(folder)) return;
  const { spec, pins = [], commands } = PROGRAMS[name];
  console.log(`Installing ${spec} into ${folder}`);
  mkdirSync(cache, { recursive: true });
  const draft = mkdtempSync(join(cache, "installing-"));
  try {
    const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
    execFileSync("npm", ["install", "--prefix", draft, ...flags, spec, ...pins], {
      stdio: "inherit",
    });
    mkdirSync(join(draft, "bin"));
    for (const [command, file] of Object.entries(commands)) {
      const link = join(draft, "bin", command);
      symlinkSync(join("../node_modules", file), link);
      if (!existsSync(link)) throw new Error(`${spec} did not bring ${file}.`);
    }
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
