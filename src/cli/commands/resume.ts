import { settingsFromFlags } from "../../settings/layers.ts";
import { follow } from "../follow.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderDetachedAgain } from "../render/opening.ts";
import type { GivenFlags } from "../setting-options.ts";

export default function resume(
  invocation: Invocation,
  { flags, detach }: { flags: GivenFlags; detach?: boolean },
  run?: string,
): Promise<number> {
  const input = { run, settings: settingsFromFlags(flags, invocation.cwd) };
  if (!detach) return follow(invocation, (muster) => muster.resume(input));
  return perform(invocation, (muster) => muster.resume({ ...input, detach }), renderDetachedAgain);
}
