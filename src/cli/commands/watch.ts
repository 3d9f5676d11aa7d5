import { oneLine } from "../../printable.ts";
import { firstLine } from "../../text.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";
import { INTERRUPTED, withMuster } from "../open.ts";
import { renderPaneRecord } from "../render/pane.ts";

export default async function watch(
  invocation: Invocation,
  { backend = "", server }: { backend?: string; server?: string },
): Promise<number> {
  const readerLeft = new AbortController();
  const ended = await withMuster(invocation, (muster) =>
    muster.watch(
      { backend, server },
      {
        signal: readerLeft.signal,
        onRecord(record) {
          show(invocation, record, renderPaneRecord);
          if (invocation.stdout.isClosed) readerLeft.abort();
        },
        onReach({ server, trouble }) {
          const text =
            trouble === null
              ? `Watching ${backend} at ${server}. Blocked panes go to \`muster inbox\`.`
              : `Cannot reach ${backend} at ${server}: ${firstLine(trouble, 200)}. Trying until it answers.`;
          invocation.stderr.lines([oneLine(text)]);
        },
      },
    ),
  );
  return ended === INTERRUPTED ? EXIT.interrupted : EXIT.ok;
}
