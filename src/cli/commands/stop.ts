import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderRun } from "../render/run.ts";

export default function stop(invocation: Invocation, _: object, target?: string): Promise<number> {
  return perform(
    invocation,
    (muster) => muster.stop({ target }),
    (run, page) => renderRun(run, page, Date.now()),
  );
}
