import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";

export default function advance(invocation: Invocation, _: object, task: string): Promise<number> {
  return perform(
    invocation,
    (muster) => muster.advance({ task }),
    ({ outcome }) => [outcome],
  );
}
