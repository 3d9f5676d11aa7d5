// A prompt waits for this, so it imports little. scripts/measure-statusline.mjs times it.

import { grouped } from "../../grouped.ts";
import { modeOf } from "../../rules/mode.ts";
import { decodeUserText } from "../../settings/user-file.ts";
import { peek } from "../../store/peek.ts";
import {
  type PullRequestView,
  pullRequestView,
  standingOf,
  wordPullRequest,
} from "../../store/records/standing.ts";
import { checkoutAt } from "../checkout-at.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";

/** Claude Code writes as it starts the command, so its JSON is there long before this. */
const STDIN_WAIT_MS = 25;
const MOST_NAMED = 2;

export default async function statusline(invocation: Invocation): Promise<number> {
  const { cwd, env, json, stdout } = invocation;
  const path = checkoutAt((await folderOnStdin()) ?? cwd, env);
  if (path === undefined) {
    show(invocation, null, () => []);
    return EXIT.ok;
  }
  try {
    const { checkout, open, proposing } = await peek(env, path);
    const pullRequests = proposing.flatMap(({ id, pullRequest }) =>
      pullRequest ? { run: id, ...pullRequestView(pullRequest) } : [],
    );
    const view = { ...modeOf(checkout, open), decisions: open.length, pullRequests };
    const count = open.length > 0 ? ` (${open.length} open)` : "";
    const parts = [`muster: ${view.waitingOn ?? view.mode}${count}`, wordAll(pullRequests)];
    show(invocation, view, () => [parts.filter(Boolean).join(" · ")]);
    return EXIT.ok;
  } catch (error) {
    // A status bar hides stderr, and an empty bar would read as nobody waiting.
    if (!json) stdout.lines(["muster: mode unknown"]);
    throw error;
  }
}

/** A few by their numbers, and more by how many stand alike. */
function wordAll(pullRequests: readonly PullRequestView[]): string {
  if (pullRequests.length <= MOST_NAMED) return pullRequests.map(wordPullRequest).join(", ");
  const counts = [...grouped(pullRequests, standingOf)].map(
    ([standing, alike]) => `${alike.length} ${standing}`,
  );
  return `PRs: ${counts.join(", ")}`;
}

function folderOnStdin(): Promise<string | undefined> | undefined {
  if (process.stdin.isTTY) return undefined;
  return new Promise((resolve) => {
    const chunks: Buffer[] = [];
    const finish = (): void => {
      process.stdin.destroy();
      resolve(folderIn(Buffer.concat(chunks)));
    };
    process.stdin.on("end", finish).on("error", finish);
    process.stdin.on("data", (chunk) => chunks.push(chunk));
    // On a busy machine the timer can fire before stdin was polled; an immediate comes after.
    setTimeout(() => setImmediate(finish), STDIN_WAIT_MS);
  });
}

function folderIn(bytes: Buffer): string | undefined {
  try {
    const { workspace, cwd } = JSON.parse(decodeUserText(bytes, "Stdin"));
    return [workspace?.current_dir, cwd].find((folder) => folder && typeof folder === "string");
  } catch {
    return undefined;
  }
}
