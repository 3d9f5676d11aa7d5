// Trees that are part base and part candidate, and the search for the files that make one fail.

import type { Tree } from "../../workspace/repository.ts";
import type { Comparison } from "../verifier.ts";
import type { ChangedFile } from "./changed-files.ts";
import { isTestSide } from "./changed-files.ts";
import { graft } from "./grafts.ts";

/** Each try runs all the checks, so past this many, all that are still suspect are blamed. */
const MOST_TRIES = 8;

/** Whether the change touches tests or runner settings that lie inside a file of another kind. */
function hasChangedInlineTests({ path, kind, role, before, after }: ChangedFile): boolean {
  if (kind !== "changed" || isTestSide({ role }) || before === "" || after === "") return false;
  return graft(path, after, before).trim() !== graft(path, after, after).trim();
}

/** The changed files that have a part in judging the code. */
export function testSideOf({ files }: Pick<Comparison, "files">): ChangedFile[] {
  return files.filter((file) => isTestSide(file) || hasChangedInlineTests(file));
}

/** The tree `code`, with the test side of `files` as the other tree has it. */
export async function mixedTree(
  { repository, base, candidate }: Pick<Comparison, "repository" | "base" | "candidate">,
  code: "base" | "candidate",
  files: readonly ChangedFile[],
): Promise<Tree> {
  const [own, other] = code === "base" ? [base, candidate] : [candidate, base];
  const grafted = files
    .filter((file) => !isTestSide(file))
    .map(
      ({ path, before, after }) =>
        [path, code === "base" ? graft(path, before, after) : graft(path, after, before)] as const,
    );
  const tree = await repository.withFilesFrom(
    own,
    other,
    files.filter(isTestSide).map(({ path }) => path),
  );
  return repository.withTexts(tree, new Map(grafted));
}

/**
 * The fewest of `suspects` that explain a symptom which all of them together cause. Where each half
 * causes it alone, both are searched, since a finding is accepted file by file.
 */
export async function blame(
  suspects: readonly ChangedFile[],
  causes: (files: readonly ChangedFile[]) => Promise<boolean>,
): Promise<ChangedFile[]> {
  let tries = 0;
  const search = async (files: readonly ChangedFile[]): Promise<ChangedFile[]> => {
    if (files.length <= 1 || tries >= MOST_TRIES) return [...files];
    const halves = [files.slice(0, files.length >> 1), files.slice(files.length >> 1)];
    const guilty: (readonly ChangedFile[])[] = [];
    for (const half of halves) if (await causes(half)) guilty.push(half);
    tries += halves.length;
    const found: ChangedFile[] = [];
    for (const half of guilty) found.push(...(await search(half)));
    return guilty.length === 0 ? [...files] : found;
  };
  return search(suspects);
}
