// The peers, at pinned versions, in the cache that the tests of real agents use.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { binOf, install } from "../agents/programs.mjs";

const MANIFESTS = {
  pi: { dependencies: { "@earendil-works/pi-coding-agent": "1.10.0" } },
  langgraph: {
    dependencies: {
      "@langchain/core": "1.5.1",
      "@langchain/langgraph": "1.7.5",
      "@langchain/langgraph-checkpoint-sqlite": "1.0.4",
      "@langchain/openai": "1.8.5",
    },
    // The saver asks for 12, which has to be compiled. 13 ships its binaries.
    overrides: { "better-sqlite3": "13.2.0" },
  },
};

export const PEERS = [...Object.keys(MANIFESTS), "claude", "codex"];

export const runsHere = (name) =>
  !(name in MANIFESTS) || Number.parseInt(process.versions.node, 10) >= 24;

/** Gives the folder that holds its packages, or for a native program its command. */
export function installPeer(name, cache) {
  if (!(name in MANIFESTS)) {
    install(name, cache);
    return binOf(name, cache);
  }
  const manifest = JSON.stringify(MANIFESTS[name]);
  const digest = createHash("sha256").update(manifest).digest("hex").slice(0, 8);
  const folder = join(cache, `${name}-${digest}`);
  if (existsSync(folder)) return folder;
  console.log(`Installing ${name} into ${folder}`);
  const draft = `${folder}.partial`;
  mkdirSync(draft, { recursive: true });
  writeFileSync(join(draft, "package.json"), manifest);
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync("npm", ["install", "--prefix", draft, ...flags], { stdio: "inherit" });
  renameSync(draft, folder);
  return folder;
}
