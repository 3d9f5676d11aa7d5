// Stands in for Claude Code's terminal interface: its arguments, its hooks and a few of its screens.
// Each start does the next list of steps in ~/.claude/script.json, and is logged beside that file.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  options: { settings: { type: "string" }, resume: { type: "string" } },
  allowPositionals: true,
});
const [prompt] = positionals;
const { hooks } = JSON.parse(values.settings);
const own = (name) => join(process.env.HOME, ".claude", name);
const start = readFileSync(own("starts.jsonl"), "utf8").split("\n").length - 1;
const session_id = values.resume ?? `conversation-${start}`;
const entry = { prompt, resume: values.resume ?? null };
appendFileSync(own("starts.jsonl"), `${JSON.stringify(entry)}\n`);

const keyboard = createInterface({ input: process.stdin });
const draw = (text) => process.stdout.write(`\x1b[2J\x1b[H${text}\n`);

function hook(hook_event_name, fields) {
  const input = JSON.stringify({ hook_event_name, session_id, ...fields });
  const { command } = hooks[hook_event_name][0].hooks[0];
  const { status, stdout } = spawnSync("sh", ["-c", command], { input });
  if (status !== 0 || stdout.length > 0) throw new Error("A hook failed or printed.");
}

async function ask(text) {
  draw(text);
  await once(keyboard, "line");
  draw("esc to interrupt");
}

async function run(command, asks) {
  const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: command };
  hook("PreToolUse", call);
  if (asks) {
    hook("PermissionRequest", call);
    await ask("Do you want to proceed?\n❯ 1. Yes");
  }
  spawnSync("sh", ["-c", command], { env: { ...process.env, PROMPT: prompt } });
  hook("PostToolUse", call);
}

const STEPS = {
  dialog: ask,
  prompt() {
    hook("UserPromptSubmit", { prompt });
    draw("esc to interrupt");
  },
  run: (command) => run(command, false),
  askToRun: (command) => run(command, true),
  async answeredUnseen(command) {
    hook("PermissionRequest", { tool_name: "Bash", tool_input: { command } });
    for (let seconds = 0; ; seconds++) await sleep(1000, draw(`${seconds}s, esc to interrupt`));
  },
  /** Its screen takes seconds to show the prompt that it announced. */
  async askLate(command) {
    hook("PermissionRequest", { tool_name: "Bash", tool_input: { command } });
    await sleep(700, draw("Drawing"));
    await sleep(2000, draw("esc to interrupt"));
    await ask("Do you want to proceed?\n❯ 1. Yes");
  },
  say(last_assistant_message) {
    hook("Stop", { last_assistant_message });
    draw("? for shortcuts");
  },
  fail: (last_assistant_message) =>
    hook("StopFailure", { error: "unknown", last_assistant_message }),
  exit(text) {
    draw(text);
    process.exit(0);
  },
};

for (const [step, argument] of JSON.parse(readFileSync(own("script.json"), "utf8"))[start])
  await STEPS[step](argument);
