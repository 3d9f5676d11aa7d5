import { oneLine } from "../../printable.ts";
import type { Discarded } from "../../views/api.ts";
import { shortCommit } from "../../views/quantities.ts";
import type { Invocation } from "../invocation.ts";
import { perform } from "../open.ts";
import type { Page } from "../terminal/style.ts";
import { wrap } from "../terminal/wrap.ts";

function renderDiscarded({ run, commit, ref, notices }: Discarded, page: Page): string[] {
  const more = notices.flatMap((notice) => wrap("", oneLine(notice), page));
  if (commit === null) return [`Discarded run ${run}. It had changed nothing.`, ...more];
  return [
    `Discarded run ${run}.`,
    `Its work is the commit ${commit}.`,
    `To get it back: ${page.style.cyan(`git branch restored-${run} ${shortCommit(commit)}`)}`,
    `It stays until you delete the ref ${ref}.`,
    ...more,
  ];
}

export default function discard(invocation: Invocation, _: object, run?: string): Promise<number> {
  return perform(invocation, (muster) => muster.discard({ run }), renderDiscarded);
}
