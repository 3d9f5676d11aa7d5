// llama.cpp's server on loopback, for one test.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { freePort } from "../support/free-port.ts";
import { until } from "../support/muster.ts";

export interface Llama {
  program: string;
  weights: string;
  threads: string;
}

interface Options {
  /** In tokens. */
  window?: number;
  /** The model talks, and cannot end its reply before the window is full. */
  endless?: boolean;
  port?: number;
}

const TEMPLATE = fileURLToPath(new URL("tools.jinja", import.meta.url));
const REPLY_TOKENS = 48;

function flagsOf({ weights, threads }: Llama, { window = 4096, endless, port }: Options) {
  return [
    ["--model", weights, "--jinja", "--chat-template-file", TEMPLATE],
    ["--host", "127.0.0.1", "--port", port, "--metrics"],
    ["--ctx-size", window, "--parallel", 1, "--threads", threads],
    ["--seed", 1, "--temp", 0],
    // The build's own code uses no more than SSE3. This leaves attention to its BLAS library.
    ["--flash-attn", "off", "--cache-type-k", "f32", "--cache-type-v", "f32"],
    endless
      ? ["--ignore-eos", "--chat-template-kwargs", '{"examples": false}']
      : ["--predict", REPLY_TOKENS],
  ].flatMap((flags) => flags.map(String));
}

export async function startLlama(llama: Llama, options: Options = {}) {
  const port = options.port ?? (await freePort());
  const child = spawn(llama.program, flagsOf(llama, { ...options, port }), {
    env: { PATH: process.env.PATH, MKL_NUM_THREADS: llama.threads },
    stdio: ["ignore", "ignore", "pipe"],
  });
  let log = "";
  child.stderr.setEncoding("utf8").on("data", (text) => {
    log += text;
  });
  const closed = once(child, "close");
  const kill = async () => {
    child.kill("SIGKILL");
    await closed;
  };
  onTestFinished(kill);

  const get = (path: string) => fetch(`http://127.0.0.1:${port}/${path}`);
  await until("llama-server has loaded the model", async () => {
    if (child.exitCode !== null) throw new Error(`llama-server did not start.\n${log}`);
    return (await get("health").catch(() => undefined))?.ok;
  });
  const metric = async (name: string) => {
    const text = await (await get("metrics")).text();
    return Number(new RegExp(`^llamacpp:${name} (.+)$`, "m").exec(text)?.[1]);
  };
  return {
    model: "compatible/SmolLM2",
    baseUrl: `http://127.0.0.1:${port}/v1`,
    port,
    kill,
    log: () => log,
    isIdle: async () => (await metric("requests_processing")) === 0,
    /** By the server's own count. Input leaves out what it had cached. */
    tokens: async () => ({
      input: await metric("prompt_tokens_total"),
      output: await metric("tokens_predicted_total"),
    }),
  };
}
