// `npm run test:live [-- --model P/NAME [--base-url URL]] [--threads N] [-t WORDS]`: runs the built
// command against a real model. With no --model, that is a small one on llama.cpp's server.
import { spawnSync } from "node:child_process";
import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { install } from "./install.mjs";

const OPTIONS = {
  model: { type: "string" },
  "base-url": { type: "string" },
  threads: { type: "string", default: String(Math.min(availableParallelism(), 4)) },
  test: { type: "string", short: "t", default: "." },
};

const PROVIDER_VARIABLES = {
  anthropic: /^ANTHROPIC_/,
  openai: /^OPENAI_/,
  google: /^(GEMINI_|GOOGLE_(API_KEY|GENERATIVE_AI_|GEMINI_))/,
  openrouter: /^OPENROUTER_/,
  ollama: /^OLLAMA_/,
  compatible: /^MUSTER_API_KEY$/,
  bedrock: /^(AWS_|ANTHROPIC_BEDROCK_)/,
  vertex: /^(GOOGLE_(APPLICATION|CLOUD|VERTEX)_|GCLOUD_|CLOUDSDK_|CLOUD_ML_|ANTHROPIC_VERTEX_)/,
  azure: /^AZURE_/,
};
const NETWORK_VARIABLES = /^((https|no)_proxy|NODE_EXTRA_CA_CERTS)$/i;

function variablesFor(model) {
  const provider = model.trim().split("/")[0].toLowerCase();
  if (!Object.hasOwn(PROVIDER_VARIABLES, provider)) {
    const providers = Object.keys(PROVIDER_VARIABLES).join(", ");
    throw new Error(`--model takes PROVIDER/NAME. The providers are ${providers}.`);
  }
  const wanted = [PROVIDER_VARIABLES[provider], NETWORK_VARIABLES];
  return Object.fromEntries(
    Object.entries(process.env).filter(([name]) => wanted.some((each) => each.test(name))),
  );
}

function choose({ model, "base-url": baseUrl, threads }) {
  if (!/^[1-9]\d*$/.test(threads)) throw new Error("--threads takes a whole number, such as 2.");
  if (model === undefined && baseUrl !== undefined)
    throw new Error("--base-url needs --model, such as --model compatible/NAME.");
  if (model === undefined) return { llama: { ...install(), threads } };
  const variables = variablesFor(model);
  console.log(
    `Testing ${model}. These tests are left out, since they need a server of their own: ` +
      "the overflow, the stop in mid-reply, and the server that is killed and restarted.",
  );
  return { model, baseUrl, variables };
}

function main() {
  const { values } = parseArgs({ options: OPTIONS });
  const env = { ...process.env, LIVE_CHOICE: JSON.stringify(choose(values)) };
  const vitest = ["node_modules/vitest/vitest.mjs", "run", "--config=test/live/vitest.config.ts"];
  const cwd = fileURLToPath(new URL("../..", import.meta.url));
  const args = [...vitest, `--testNamePattern=${values.test}`];
  return spawnSync(process.execPath, args, { cwd, env, stdio: "inherit" }).status ?? 1;
}

try {
  process.exitCode = main();
} catch (error) {
  console.error(error.message);
  process.exitCode = 2;
}
