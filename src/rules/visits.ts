// What a person edits in a workspace reaches its worker with the next `send` or `resume`.

import type { Transaction } from "../store/transaction.ts";
import { bullets, paragraphs } from "../text.ts";
import type { Tree } from "../workspace/repository.ts";
import { seeWorkspace } from "./files.ts";
import { post } from "./inbox.ts";
import { instruct } from "./messages.ts";

const MOST_NAMED = 100;

/** What has changed in a workspace that a person was given. */
export interface Edits {
  task: string;
  /** Its files now. */
  tree: Tree;
  paths: string[];
  /** False if its worker may have made some of the changes. */
  arePersons: boolean;
}

/** The person's own edits are a message of theirs, so reviewers hear of them too. */
export async function joinEdits(tx: Transaction, found: readonly Edits[]): Promise<void> {
  for (const { task: id, tree, paths, arePersons } of found) {
    const task = await tx.task(id);
    seeWorkspace(task, tree);
    if (paths.length === 0) continue;
    const files = listOf(paths);
    if (arePersons) {
      const text = `I changed these files by hand, in the workspace:\n${files}`;
      const keep = "They are part of the work now. Keep them, unless I say otherwise.";
      await instruct(tx, task, { kind: "person", text: paragraphs(text, keep) });
    } else {
      const text = `The person has had your workspace open, and these files changed meanwhile:\n${files}`;
      const keep = "Keep any change in them that you did not make: it is the person's.";
      await post(tx, task, { kind: "notice", text: paragraphs(text, keep) });
    }
  }
}

function listOf(paths: readonly string[]): string {
  const more = paths.length > MOST_NAMED ? [`and ${paths.length - MOST_NAMED} more`] : [];
  return bullets([...paths.slice(0, MOST_NAMED), ...more]);
}
