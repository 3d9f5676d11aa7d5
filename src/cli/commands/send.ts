import { settingsFromFlags } from "../../settings/layers.ts";
import { EXIT } from "../exit.ts";
import { follow } from "../follow.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { textOrStdin } from "../stdin.ts";

export default async function send(
  invocation: Invocation,
  options: { follow?: boolean; effort?: string },
  task: string,
  words: string[],
): Promise<number> {
  const { cwd, stderr } = invocation;
  const { effort } = settingsFromFlags(
    options.effort === undefined ? {} : { effort: options.effort },
    cwd,
  );
  const input = { task, effort, text: await textOrStdin(words.join(" "), "message", stderr) };
  if (!options.follow) {
    return perform(
      invocation,
      (muster) => muster.send({ ...input, detach: true }),
      ({ run, task }) => [`Sent to ${run}/${task}. Follow the run with \`muster wait ${run}\`.`],
    );
  }
  const code = await follow(invocation, async (muster) => {
    const { run } = await muster.send(input);
    return muster.status({ run });
  });
  return code === EXIT.interrupted ? code : EXIT.ok;
}
