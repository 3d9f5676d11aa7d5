import { follow } from "../follow.ts";
import type { Invocation } from "../invocation.ts";

export default function wait(invocation: Invocation, _: object, run?: string): Promise<number> {
  return follow(invocation, (muster) => muster.status({ run }), { asks: false });
}
