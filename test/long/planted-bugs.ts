import { expect, test } from "vitest";
import { bundleSimulation } from "../simulation/bundle.ts";

const BUGS = [
  {
    name: "writes are not fenced",
    file: "src/supervisor/lease.ts",
    was: "task.lease.number !== this.#number || task.lease.holder === null",
    becomes: "false",
  },
  {
    name: "files are not fenced",
    file: "src/agent/workspace.ts",
    was: "copy(names[kind], fence)",
    becomes: "copy(names[kind])",
  },
  {
    name: "a verdict that holds accepts every finding",
    file: "src/stages/review.ts",
    was: 'stage.evidence, acceptedChanges, "reviewer"',
    becomes: 'stage.evidence, stage.evidence.findings.map(({ path }) => path), "reviewer"',
  },
  {
    name: "a command that was cut off runs again",
    file: "src/agent/calls.ts",
    was: 'agent.call?.state === "started" && !mayRepeat',
    becomes: "false",
  },
  {
    name: "the checks are skipped when the line has moved",
    file: "src/stages/land.ts",
    was: "checksOf(lease.task, lease.instructions).length > 0",
    becomes: "false",
  },
  {
    name: "what a setup left half done is saved as work",
    file: "src/agent/ready-workspace.ts",
    was: "if (saving.unsaved === undefined) outdateWorkspace(task);",
    becomes: "",
  },
  {
    name: "a message does not wake its reader",
    file: "src/rules/inbox.ts",
    was: "await wakeIfOver(tx, to);",
    becomes: "",
  },
  {
    name: "a message during checking does not withdraw the candidate",
    file: "src/rules/messages.ts",
    was: "await withdrawCandidate(tx, task);",
    becomes: "",
  },
  {
    name: "tries start from one line, and land on it",
    file: "src/store/records/run.ts",
    was: "task.try === undefined || tryId(task.try) === run.choice?.task",
    becomes: "true",
  },
  {
    name: "an update during checking does not withdraw the candidate",
    file: "src/rules/update.ts",
    was: "else if (isChecking(task))",
    becomes: "else if (false)",
  },
  {
    name: "what was heard on a pull request is not recorded",
    file: "src/rules/pull-request.ts",
    was: "...record.heard, ...ids",
    becomes: "...record.heard",
  },
  {
    name: "a round is answered without a look at the comments",
    file: "src/stages/follow.ts",
    was: "answersRound(text, run.id, round)",
    becomes: "false",
  },
  {
    name: "a new attempt forgets what the last one cost",
    file: "src/rules/attempts.ts",
    was: "agent.earlier.push(agent.attempt);",
    becomes: "",
  },
];

test.each(BUGS)("the simulation finds it when $name", async (bug) => {
  const { failures } = await (await bundleSimulation(bug))("seeds", 0, 2000);
  console.log(`${bug.name}. ${failures}`);
  expect(failures).toHaveLength(1);
});
