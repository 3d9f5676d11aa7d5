import { settingsFromFlags } from "../../settings/layers.ts";
import { EXIT } from "../exit.ts";
import { follow } from "../follow.ts";
import { type Invocation, show } from "../invocation.ts";
import { INTERRUPTED, withMuster } from "../open.ts";
import { textOrStdin } from "../stdin.ts";

export default async function send(
  invocation: Invocation,
  options: { follow?: boolean; effort?: string; attach?: string[] },
  task: string,
  words: string[],
): Promise<number> {
  const { cwd, stderr } = invocation;
  const { effort } = settingsFromFlags(
    options.effort === undefined ? {} : { effort: options.effort },
    cwd,
  );
  const text = await textOrStdin(words.join(" "), "message", stderr);
  const input = { task, text, effort, attach: options.attach };
  if (options.follow)
    return followSent(invocation, async (muster) => muster.status(await muster.send(input)));
  const left = await withMuster(invocation, async (muster) => {
    const sent = await muster.send({ ...input, detach: true });
    const isWatched = invocation.stdout.isTerminal && !invocation.json;
    return { sent, showsAnswer: isWatched && (await muster.status(sent)).readOnly };
  });
  if (left === INTERRUPTED) return EXIT.interrupted;
  if (left.showsAnswer) return followSent(invocation, (muster) => muster.status(left.sent));
  show(invocation, left.sent, ({ run, task }) => [
    `Sent to ${run}/${task}. Follow the run with \`muster wait ${run}\`.`,
  ]);
  return EXIT.ok;
}

/** The message was delivered, however the run ends. */
async function followSent(...args: Parameters<typeof follow>): Promise<number> {
  const code = await follow(...args);
  return code === EXIT.interrupted ? code : EXIT.ok;
}
