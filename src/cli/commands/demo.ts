import { makeSample } from "../../demo/sample.ts";
import { ASK, CHECK, SCRIPT } from "../../demo/script.ts";
import { scriptedModel } from "../../demo/scripted-model.ts";
import { follow } from "../follow.ts";
import { type Invocation, screenOf } from "../invocation.ts";
import { renderResult } from "../render/outcome.ts";
import { oneLine } from "../terminal/printable.ts";

/** Slow enough to read along. */
const MS_PER_WORD = 55;

function quoted(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : `'${oneLine(path).replaceAll("'", "'\\''")}'`;
}

export default async function demo(invocation: Invocation): Promise<number> {
  const screen = screenOf(invocation);
  const { bold, cyan, dim } = screen.style;
  const { checkout, home, env } = await makeSample(invocation.env);
  const model = scriptedModel(SCRIPT, screen.isTerminal ? MS_PER_WORD : 0);
  screen.lines([
    `${bold("The model in this demo is scripted,")} so it needs no key and costs nothing.`,
    "The rest is real: the store, git, the shell, the check and the review step.",
    "",
  ]);
  const code = await follow(
    { ...invocation, cwd: checkout, env, model },
    (muster) => muster.start({ ask: ASK, settings: { check: [CHECK] } }),
    { render: renderResult },
  );
  const commands = ["log", "diff", "land"].map((name) => `MUSTER_HOME=${home} muster ${name}`);
  screen.lines([
    "",
    "The sample repository is in a temporary folder, with a store of its own:",
    ...[`cd ${quoted(checkout)}`, ...commands].map((command) => `  ${cyan(command)}`),
    "",
    "For a real run, set a key such as ANTHROPIC_API_KEY, and in your repository:",
    `  ${cyan('muster run "fix the date bug"')}  ${dim("(muster doctor tests the set-up)")}`,
  ]);
  return code;
}
