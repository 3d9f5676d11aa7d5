import { copyFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { tempFolder } from "../support/temp.ts";

/** The words of the rule that answers every prompt that no earlier rule does. */
export const ELSE = "";

/** A scripted ACP agent. With `env` it is found as the program of the preset `claude`. */
export function scriptedAgent(rules, options = {}) {
  const folder = tempFolder();
  const log = join(folder, "heard.jsonl");
  const command = `${process.execPath} ${folder}/agent.mjs ${folder}`;
  copyFileSync(new URL("scripted-agent.mjs", import.meta.url), join(folder, "agent.mjs"));
  writeFileSync(join(folder, "script.json"), JSON.stringify({ rules, ...options }));
  mkdirSync(join(folder, "bin"));
  writeFileSync(join(folder, "bin/claude-agent-acp"), `#!/bin/sh\nexec ${command}\n`, {
    mode: 0o755,
  });
  const heard = () =>
    (existsSync(log) ? readFileSync(log, "utf8") : "")
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    folder,
    flags: ["--agent", `acp:${command}`, "--no-review", "--sandbox", "off"],
    settings: { agent: `acp:${command}`, review: false },
    env: { PATH: `${folder}/bin:${dirname(process.execPath)}:/usr/bin:/bin` },
    heard,
    prompts: () => heard().flatMap(({ text }) => text ?? []),
  };
}

export function isRunning(pid) {
  try {
    return process.kill(pid, 0) && !/\) Z /.test(statOf(pid));
  } catch {
    return false;
  }
}

function statOf(pid) {
  return process.platform === "linux" ? readFileSync(`/proc/${pid}/stat`, "utf8") : "";
}
