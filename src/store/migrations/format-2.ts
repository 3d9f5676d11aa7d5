import { sql } from "kysely";
import { type Migrating, rewriteRecords, type Step } from "./step.ts";

export const FORMAT_2: readonly Step[] = [
  addEventKinds,
  forgetSupervisors,
  startDeliveries,
  addFindings,
  addAttachments,
  addIssues,
];

/** The column has no index: each commit would pay for one, and few reads select by kind. */
async function addEventKinds({ db, dialect }: Migrating): Promise<void> {
  // PostgreSQL's JSON operators refuse some events. A pattern is exact all the same: quotes within
  // a string are escaped, and no event of format 1 holds another object with a kind.
  const kind =
    dialect === "sqlite"
      ? sql`json_extract(data, '$.kind')`
      : sql`substring(data from '"kind":"([^"]+)"')`;
  await sql`alter table events add column kind text not null default ''`.execute(db);
  await sql`update events set kind = ${kind}`.execute(db);
}

/**
 * A supervisor of format 1 ends at its next write. Until then it would count as serving its run,
 * and the command that upgraded the store would start no other. Its leases stay until it has gone.
 */
function forgetSupervisors({ db }: Migrating): Promise<void> {
  return rewriteRecords<{ supervisor: string | null }>(db, {
    table: "runs",
    key: ["id"],
    change: (run) => (run.supervisor === null ? undefined : { data: { ...run, supervisor: null } }),
  });
}

/**
 * Format 1 delivers a done run within `close`, and does not record how far it got. Each part of
 * `deliver` is safe to repeat, so such a run starts there.
 */
function startDeliveries({ db }: Migrating): Promise<void> {
  return rewriteRecords<{ stage: { ending: { status: string } } }>(db, {
    table: "tasks",
    key: ["run", "id"],
    where: "parent is null and stage = 'close'",
    change(root) {
      const { ending } = root.stage;
      if (ending.status !== "done") return undefined;
      return { stage: "deliver", data: { ...root, stage: { kind: "deliver", ending } } };
    },
  });
}

interface OldTask {
  receipt: { acceptedChanges: string[]; verdict: string | null } | null;
  stage: { kind: string; evidence?: { toAccept: string[]; holds: string | null } };
}

/** Format 1 has one kind of finding, which it keeps as a list of paths, and it counts no tests. */
function addFindings({ db }: Migrating): Promise<void> {
  const withFindings = (paths: string[], acceptedBy: string | null): object => ({
    tests: null,
    notes: [],
    waivedTests: [],
    findings: paths.map((path) => ({
      kind: "test-changed",
      path,
      text: "With this file as it was, the checks fail.",
      acceptedBy,
    })),
  });
  const accepter = (review: string | null): string => (review === null ? "person" : "reviewer");
  return rewriteRecords<OldTask>(db, {
    table: "tasks",
    key: ["run", "id"],
    change(task) {
      const { receipt, stage } = task;
      if (receipt !== null) {
        return {
          data: {
            ...task,
            receipt: {
              ...receipt,
              ...withFindings(receipt.acceptedChanges, accepter(receipt.verdict)),
            },
          },
        };
      }
      if (stage.evidence === undefined) return undefined;
      const { toAccept, ...rest } = stage.evidence;
      const evidence = {
        ...rest,
        ...withFindings(toAccept, stage.kind === "land" ? accepter(rest.holds) : null),
      };
      return { data: { ...task, stage: { ...stage, evidence } } };
    },
  });
}

async function addAttachments({ db }: Migrating): Promise<void> {
  await sql`create table attachments (
    run text not null, number integer not null, base64 text not null,
    primary key (run, number))`.execute(db);
}

async function addIssues({ db }: Migrating): Promise<void> {
  await sql`create table issues (url text primary key, run text not null, label text)`.execute(db);
}
