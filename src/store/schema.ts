import type { Kysely } from "kysely";

/** A record is JSON text in `data`. The other columns repeat what queries select and sort by. */
export interface Stored {
  data: string;
}

/** The tables of the newest format, as `migrations/` leaves them. */
export interface Schema {
  counters: { name: string; value: number };
  runs: Stored & { id: string; checkout: string; number: number };
  /** A run's `Instructions`, under the name that format 1 gave them. */
  terms: Stored & { run: string };
  tasks: Stored & {
    run: string;
    id: string;
    parent: string | null;
    position: number;
    stage: string;
    epoch: number;
    started: number;
    holder: string | null;
    home: string | null;
    waiting: string | null;
    wake_at: number | null;
    ticket: number | null;
  };
  /** `task` comes after `after`. */
  edges: { run: string; after: string; task: string };
  conversations: Stored & { run: string; id: string };
  entries: Stored & { run: string; conversation: string; position: number };
  /** The bytes of attached files. */
  attachments: { run: string; number: number; base64: string };
  /** Each issue that has had a run, with its first, and the label of the backlog that started it. */
  issues: { url: string; run: string; label: string | null };
  messages: Stored & { run: string; task: string; id: number; kind: string; urgent: number };
  events: Stored & { run: string; seq: number; task: string | null; kind: string };
  decisions: Stored & {
    id: string;
    number: number;
    checkout: string;
    run: string | null;
    open: number;
  };
  holders: {
    id: string;
    machine: string;
    pid: number;
    home: string;
    slots: number | null;
    expires_at: number;
  };
  rules: Stored & { id: string; number: number; checkout: string };
  checkouts: Stored & { path: string };
  /**
   * A run has a row while its log has news after `seq` that nobody was told. So has an unsent
   * decision of no run, under the name that `newsOf` gives.
   */
  cursors: { run: string; seq: number; moved_at: number };
  panes: Stored & { backend: string; server: string; pane: string };
}

export type Db = Kysely<Schema>;
