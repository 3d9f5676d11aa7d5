import type { Environment } from "../../environment.ts";
import { Git } from "../git.ts";
import type { Commit } from "../repository.ts";
import { landedBefore } from "./history.ts";

/** The messages from which that of a squash is written. */
export interface Log {
  /** Of the latest commits that people made on the branch, the newest first. */
  examples: string[];
  /** Of the run's commits that have not landed, the oldest first. */
  work: string[];
}

const MOST_EXAMPLES = 50;
const NOT_MUSTERS = ["--invert-grep", "--grep=^Muster-Run: "];

export async function readLog(
  checkout: string,
  env: Environment,
  { head, tip, bases }: { head: Commit; tip: Commit; bases: readonly Commit[] },
): Promise<Log> {
  const git = Git.at(checkout, env);
  const known = [head, ...bases, ...(await landedBefore(git, head, tip))];
  const [examples, work] = await Promise.all([
    messagesOf(git, ["--no-merges", `--max-count=${MOST_EXAMPLES}`, ...NOT_MUSTERS, head]),
    messagesOf(git, ["--reverse", "--topo-order", "--ignore-missing", tip, "--not", ...known]),
  ]);
  return { examples: examples.filter(({ isBot }) => !isBot).map(textOf), work: work.map(textOf) };
}

interface Logged {
  text: string;
  isBot: boolean;
}

async function messagesOf(git: Git, selection: readonly string[]): Promise<Logged[]> {
  const format = ["--no-commit-header", "--encoding=UTF-8", "--format=%an%n%B%x00"];
  const entries = await git.fields(["rev-list", ...format, ...selection, "--"]);
  return entries.map((entry) => {
    const [author = "", ...lines] = entry.trim().split("\n");
    return { text: lines.join("\n"), isBot: author.endsWith("[bot]") };
  });
}

function textOf({ text }: Logged): string {
  return text;
}
