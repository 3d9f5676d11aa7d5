import { settingsFromFlags } from "../../settings/layers.ts";
import type { RunEvent } from "../../store/records/event.ts";
import type { Muster } from "../../views/api.ts";
import type { RunView } from "../../views/views.ts";
import { follow } from "../follow.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import { renderDetached, renderOpening, renderPreview } from "../render/opening.ts";
import type { GivenFlags } from "../setting-options.ts";
import { textOrStdin } from "../stdin.ts";

interface Options {
  flags: GivenFlags;
  issue?: string;
  attach?: string[];
  detach?: boolean;
  dryRun?: boolean;
}

export default async function run(
  invocation: Invocation,
  { flags, issue, attach, detach, dryRun }: Options,
  ask?: string,
): Promise<number> {
  const input = {
    issue,
    attach,
    settings: settingsFromFlags(flags, invocation.cwd),
    ask: ask && (await textOrStdin(ask, "ask", invocation.stderr)),
  };
  if (dryRun) return perform(invocation, (muster) => muster.preview(input), renderPreview);
  if (!detach)
    return follow(invocation, (muster) => muster.start(input), { opening: renderOpening });
  const notices: RunEvent[] = [];
  const startDetached = async (muster: Muster): Promise<RunView> => {
    const view = await muster.start({ ...input, detach });
    for await (const event of muster.log({ target: view.run })) {
      if (event.kind === "notice") notices.push(event);
    }
    return view;
  };
  return perform(invocation, startDetached, (view, page) => renderDetached(view, page, notices));
}
