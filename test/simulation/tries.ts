// What must hold of a run with tries, whenever one of its tasks has ended.
import assert from "node:assert/strict";
import { topLineOf } from "../../src/store/records/run.ts";

export function checkTries({ git, ledger, commands }) {
  const [run] = ledger.records("runs");
  if (run.tries === undefined || run.discard) return;
  const tasks = new Map(ledger.records("tasks").map((task) => [task.id, task]));
  const passed = (id) =>
    tasks.get(id).stage.kind === "ended" && tasks.get(id).stage.ending.status === "done";
  const tipOf = (suffix, { base } = run) =>
    git.refs.get(`refs/heads/muster/${run.id}${suffix}`) ?? base;
  const authors = authorsOfWords(ledger, tasks);
  const requireOnlyWorkOf = (id, commit) => {
    for (const word of Object.values(git.filesOf(commit))
      .join()
      .match(/\bw\d+\b/g) ?? [])
      assert.equal(
        authors.get(word),
        tasks.get(id).try,
        `Another try's ${word} has reached ${id}.`,
      );
  };

  for (const { id, files, try: number } of tasks.values())
    if (number !== undefined && files !== null) requireOnlyWorkOf(id, files.snapshot);
  for (const id of Object.keys(run.tries)) {
    requireOnlyWorkOf(id, tipOf(`-${id}`));
    if (!passed(id)) continue;
    assert.equal(
      git.treeOf(tipOf(`-${id}`, topLineOf(run, tasks.get(id)))),
      tasks.get(id).receipt.tree,
      `${id} passed, and is lost.`,
    );
  }

  const root = tasks.get("root");
  assert.equal(root.worker.conversations, 0, "The root of tries has called a model.");
  if (root.stage.ending?.status === "failed" && run.choice === undefined)
    assert(!Object.keys(run.tries).some(passed), "The run failed, though a try passed.");
  if (!passed("root")) return;
  const { task: chosen } = run.choice;
  assert(
    passed(chosen) && commands.passedTrees.has(root.receipt.tree),
    "The chosen try did not pass.",
  );
  assert.equal(root.receipt.tree, tasks.get(chosen).receipt.tree, "The receipt is another try's.");
  requireOnlyWorkOf(chosen, tipOf(""));
}

/** By word, the number of the try whose agent asked to write it. */
function authorsOfWords(ledger, tasks) {
  const replies = ledger.rows(
    "select conversation, data from entries where data ->> '$.role' = 'assistant'",
  );
  return new Map(
    replies.flatMap(({ conversation, data }) =>
      (data.match(/\bw\d+\b/g) ?? []).map((word) => [
        word,
        tasks.get(conversation.split(".")[0]).try,
      ]),
    ),
  );
}
