import { oneLine } from "../../printable.ts";
import type { Muster, Updated } from "../../views/api.ts";
import { follow } from "../follow.ts";
import { type Invocation, screenOf } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderDetachedAgain } from "../render/opening.ts";

export default function update(
  invocation: Invocation,
  { detach }: { detach?: boolean },
  run?: string,
): Promise<number> {
  const begin = async (muster: Muster): Promise<Updated> => {
    const updated = await muster.update({ run, detach });
    if (updated.unchanged) screenOf(invocation).lines([oneLine(updated.unchanged), ""]);
    return updated;
  };
  if (!detach) return follow(invocation, begin);
  return perform(invocation, begin, renderDetachedAgain);
}
