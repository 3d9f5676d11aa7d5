import type { Environment } from "../environment.ts";
import type { LanguageModel } from "../model/language-model.ts";
import { printableJson } from "../printable.ts";
import type { Output } from "./terminal/output.ts";
import type { Page } from "./terminal/style.ts";

/** What the process was started with. */
export interface Context {
  cwd: string;
  env: Environment;
  stdout: Output;
  stderr: Output;
}

export interface Invocation extends Context {
  json: boolean;
  /** An AI SDK language model to use in place of the one that the settings name. */
  model?: LanguageModel;
}

/** Where text for a person goes: with `--json`, stdout holds nothing but JSON. */
export function screenOf({ json, stdout, stderr }: Invocation): Output {
  return json ? stderr : stdout;
}

/** Prints a command's result: as JSON, or as `render` words it for a person. */
export function show<T>(
  { json, stdout }: Invocation,
  result: T,
  render: (result: T, page: Page) => string[],
): void {
  stdout.lines(json ? [printableJson(result)] : render(result, stdout));
}
