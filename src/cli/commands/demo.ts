import { makeSample } from "../../demo/sample.ts";
import { ASK, CHECK, SCRIPT } from "../../demo/script.ts";
import { scriptedModel } from "../../demo/scripted-model.ts";
import { oneLine } from "../../printable.ts";
import { quoted } from "../../shell/quote.ts";
import { EXIT } from "../exit.ts";
import { follow } from "../follow.ts";
import { type Invocation, screenOf } from "../invocation.ts";
import { renderResult } from "../render/outcome.ts";

/** Slow enough to read along. */
const MS_PER_WORD = 55;

function pathWord(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : quoted(oneLine(path));
}

export default async function demo(
  invocation: Invocation,
  { web }: { web?: boolean },
): Promise<number> {
  const screen = screenOf(invocation);
  const { checkout, home, env } = await makeSample(invocation.env);
  const model = scriptedModel(SCRIPT, screen.isTerminal ? MS_PER_WORD : 0);
  const inSample = { ...invocation, cwd: checkout, env, model };
  if (!web) return play(inSample, home);
  const { serveUntilInterrupted } = await import("./web.ts");
  return serveUntilInterrupted(inSample, { port: 0, isDemo: true }, async (url) => {
    screen.lines([""]);
    if ((await play(inSample, home)) === EXIT.interrupted) return;
    screen.lines(["", `The board stays open until Ctrl-C: ${screen.style.cyan(url)}`]);
  });
}

async function play(invocation: Invocation, home: string): Promise<number> {
  const screen = screenOf(invocation);
  const { bold, cyan, dim } = screen.style;
  screen.lines([
    `${bold("The model in this demo is scripted,")} so it needs no key and costs nothing.`,
    "The rest is real: the store, git, the shell, the check and the review step.",
    "",
  ]);
  const code = await follow(
    invocation,
    (muster) => muster.start({ ask: ASK, settings: { check: [CHECK] } }),
    { render: renderResult, takesMessages: false },
  );
  const commands = ["log", "diff", "land"].map(
    (name) => `MUSTER_HOME=${pathWord(home)} muster ${name}`,
  );
  screen.lines([
    "",
    "The sample repository is in a temporary folder, with a store of its own:",
    ...[`cd ${pathWord(invocation.cwd)}`, ...commands].map((command) => `  ${cyan(command)}`),
    "",
    "For a real run, set a key such as ANTHROPIC_API_KEY, and in your repository:",
    `  ${cyan('muster run "fix the date bug"')}  ${dim("(muster doctor tests the set-up)")}`,
  ]);
  return code;
}
