import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseInput } from "../../src/agent/tools/arguments.ts";
import { WORKSPACE_TOOLS } from "../../src/agent/tools/workspace-tools.ts";
import { openShell } from "../shell/setup.ts";

export const toolNamed = (name) => WORKSPACE_TOOLS.find((tool) => tool.name === name);

/** Calls tools as a model does, in a new folder that holds `files`. */
export function workspace(files = {}) {
  const { shell, directory, run } = openShell();
  const pathOf = (name) => join(directory, name);
  for (const [name, content] of Object.entries(files)) writeFileSync(pathOf(name), content);
  const call = (name, args, signal = new AbortController().signal) => {
    const { input } = parseInput(toolNamed(name), JSON.stringify(args));
    return toolNamed(name).run(input, { shell, callId: "call", signal });
  };
  return { call, run, directory, pathOf, bytesOf: (name) => readFileSync(pathOf(name)) };
}
