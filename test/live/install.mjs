// llama.cpp's server and a small open model, from their makers, in a cache outside the repository.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";

const LLAMA_BUILD = "9222";
const MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct";
const MODEL_FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
const CONVERTER = ["gguf==0.19.0", "numpy<3"];

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "muster-test-live");

/** Gives the paths of the server's program and of the model's file. */
export function install() {
  mkdirSync(CACHE, { recursive: true });
  return { program: installServer(), weights: installModel() };
}

function installServer() {
  const prefix = join(CACHE, `llama.cpp-${LLAMA_BUILD}`);
  const program = join(prefix, "bin/llama-server");
  if (starts(program)) return program;
  if (!starts("micromamba")) {
    if (starts("llama-server")) return "llama-server";
    throw new Error(
      "These tests need llama.cpp's server. Install micromamba, and they get it from conda-forge; " +
        "or put llama-server on the PATH, as `brew install llama.cpp` does. " +
        "To test a provider instead, add: -- --model PROVIDER/NAME",
    );
  }
  console.log(`Installing llama.cpp ${LLAMA_BUILD} into ${prefix}`);
  rmSync(prefix, { recursive: true, force: true });
  const channel = ["--override-channels", "--channel", "conda-forge"];
  const spec = `llama.cpp=${LLAMA_BUILD}=cpu*`;
  run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, ...channel, spec);
  return program;
}

/** The file gets its name last, so a conversion that was cut off is never taken for a whole one. */
function installModel() {
  const file = join(CACHE, `${basename(MODEL)}.gguf`);
  if (existsSync(file)) return file;
  const missing = ["curl", "python3"].filter((program) => !starts(program));
  if (missing.length > 0)
    throw new Error(`Install ${missing.join(" and ")}, to fetch and convert ${MODEL}.`);
  console.log(`Fetching ${MODEL} (0.7 GB), and converting it to ${file}`);
  const draft = mkdtempSync(join(CACHE, "installing-"));
  try {
    for (const name of MODEL_FILES) download(name, draft);
    run("python3", "-m", "venv", join(draft, "python"));
    const python = join(draft, "python/bin/python");
    run(python, "-m", "pip", "install", "--quiet", "--no-compile", ...CONVERTER);
    const script = fileURLToPath(new URL("to-gguf.py", import.meta.url));
    run(python, script, draft, join(draft, "model.gguf"));
    renameSync(join(draft, "model.gguf"), file);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return file;
}

function download(name, folder) {
  const url = `https://huggingface.co/${MODEL}/resolve/main/${name}`;
  const flags = ["--fail", "--silent", "--show-error", "--location", "--retry", "3"];
  run("curl", ...flags, "--output", join(folder, name), url);
}

function starts(program) {
  return spawnSync(program, ["--version"]).status === 0;
}

function run(program, ...args) {
  execFileSync(program, args, { stdio: "inherit" });
}
