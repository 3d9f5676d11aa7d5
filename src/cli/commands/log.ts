import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";
import { INTERRUPTED, withMuster } from "../open.ts";
import { renderEvent } from "../render/event.ts";

export default async function log(
  invocation: Invocation,
  { follow }: { follow?: boolean },
  target?: string,
): Promise<number> {
  const ended = await withMuster(invocation, async (muster, signal) => {
    for await (const event of muster.log({ target, follow }, signal)) {
      show(invocation, event, renderEvent);
      await invocation.stdout.flush();
      if (invocation.stdout.isClosed) break;
    }
  });
  return ended === INTERRUPTED ? EXIT.interrupted : EXIT.ok;
}
