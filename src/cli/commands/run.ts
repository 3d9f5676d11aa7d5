import { settingsFromFlags } from "../../settings/layers.ts";
import { follow } from "../follow.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderDetached, renderPreview } from "../render/opening.ts";
import type { GivenFlags } from "../setting-options.ts";
import { textOrStdin } from "../stdin.ts";

export default async function run(
  invocation: Invocation,
  { flags, detach, dryRun }: { flags: GivenFlags; detach?: boolean; dryRun?: boolean },
  ask: string,
): Promise<number> {
  const input = {
    settings: settingsFromFlags(flags, invocation.cwd),
    ask: await textOrStdin(ask, "ask", invocation.stderr),
  };
  if (dryRun) return perform(invocation, (muster) => muster.preview(input), renderPreview);
  if (!detach) return follow(invocation, (muster) => muster.start(input));
  return perform(invocation, (muster) => muster.start({ ...input, detach }), renderDetached);
}
