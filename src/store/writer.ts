import { randomInt } from "node:crypto";
import type { PaneKey } from "../panes/record.ts";
import { Reader } from "./reader.ts";
import type { Checkout, Rule } from "./records/checkout.ts";
import type { Decision } from "./records/decision.ts";
import type { Holder } from "./records/holder.ts";
import type { Pane } from "./records/pane.ts";
import type { Run } from "./records/run.ts";
import type { Schema } from "./schema.ts";

/** Writes to what is not part of one run. */
export class Writer extends Reader {
  /** The cursors that it added for news of no run. */
  readonly news: string[] = [];

  /** 1, 2, 3 and so on, for each name. */
  async next(name: "run" | "decision" | "rule" | "port"): Promise<number> {
    const row = await this.db
      .insertInto("counters")
      .values({ name, value: 1 })
      .onConflict((conflict) =>
        conflict.column("name").doUpdateSet((eb) => ({ value: eb("counters.value", "+", 1) })),
      )
      .returning("value")
      .executeTakeFirstOrThrow();
    return row.value;
  }

  /** A number that tells this store from others. It is drawn when it is first asked for. */
  async identity(): Promise<number> {
    const row = await this.db
      .insertInto("counters")
      .values({ name: "store", value: randomInt(2 ** 31) })
      .onConflict((conflict) => conflict.column("name").doUpdateSet({ name: "store" }))
      .returning("value")
      .executeTakeFirstOrThrow();
    return row.value;
  }

  /** Gives false, and changes nothing, if the issue has had a run. */
  async addIssue(issue: Schema["issues"]): Promise<boolean> {
    const insert = this.db.insertInto("issues").values(issue);
    const added = insert.onConflict((conflict) => conflict.doNothing()).returning("url");
    return (await added.execute()).length > 0;
  }

  async insertRun(run: Run): Promise<void> {
    const row = { id: run.id, checkout: run.checkout, number: await this.next("run") };
    await this.db
      .insertInto("runs")
      .values({ ...row, data: JSON.stringify(run) })
      .execute();
  }

  async insertDecision(fields: Omit<Decision, "id">): Promise<Decision> {
    const number = await this.next("decision");
    const decision = { id: `d${number}`, ...fields };
    const { id, checkout, run } = decision;
    await this.db
      .insertInto("decisions")
      .values({ id, number, checkout, run, open: 1, data: JSON.stringify(decision) })
      .execute();
    return decision;
  }

  async saveDecision(decision: Decision): Promise<void> {
    await this.db
      .updateTable("decisions")
      .set({ open: Number(decision.closedAt === null), data: JSON.stringify(decision) })
      .where("id", "=", decision.id)
      .execute();
  }

  async markUsed(path: string): Promise<void> {
    const checkout: Checkout = { path, mode: "managed", during: null };
    await this.db
      .insertInto("checkouts")
      .values({ path, data: JSON.stringify(checkout) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async saveCheckout(checkout: Checkout): Promise<void> {
    await this.db
      .updateTable("checkouts")
      .set({ data: JSON.stringify(checkout) })
      .where("path", "=", checkout.path)
      .execute();
  }

  /** An earlier cursor keeps its place. Gives false if a sender is on its way to that one. */
  async addCursor(run: string, seq: number): Promise<boolean> {
    const moved_at = this.database.now();
    const rows = await this.db
      .insertInto("cursors")
      .values({ run, seq, moved_at })
      .onConflict((conflict) =>
        conflict.column("run").doUpdateSet({ moved_at }).where(this.isOverdue()),
      )
      .returning("run")
      .execute();
    return rows.length > 0;
  }

  async moveCursor(run: string, seq: number): Promise<void> {
    const moved = { seq, moved_at: this.database.now() };
    await this.db.updateTable("cursors").set(moved).where("run", "=", run).execute();
  }

  async removeCursor(run: string): Promise<void> {
    await this.db.deleteFrom("cursors").where("run", "=", run).execute();
  }

  async addRule(fields: Omit<Rule, "id">): Promise<Rule> {
    const number = await this.next("rule");
    const rule = { id: `r${number}`, ...fields };
    const row = { id: rule.id, number, checkout: rule.checkout, data: JSON.stringify(rule) };
    await this.db.insertInto("rules").values(row).execute();
    return rule;
  }

  async saveRule(rule: Rule): Promise<void> {
    await this.db
      .updateTable("rules")
      .set({ data: JSON.stringify(rule) })
      .where("id", "=", rule.id)
      .execute();
  }

  async removeRule(id: string): Promise<void> {
    await this.db.deleteFrom("rules").where("id", "=", id).execute();
  }

  async savePane(stored: Pane): Promise<void> {
    const { backend, server, pane } = stored;
    const data = JSON.stringify(stored);
    await this.db
      .insertInto("panes")
      .values({ backend, server, pane, data })
      .onConflict((c) => c.columns(["backend", "server", "pane"]).doUpdateSet({ data }))
      .execute();
  }

  async removePane({ backend, server, pane }: PaneKey): Promise<void> {
    await this.db
      .deleteFrom("panes")
      .where((eb) => eb.and({ backend, server, pane }))
      .execute();
  }

  async expireHoldersBy(latest: number): Promise<void> {
    const query = this.db.updateTable("holders").set({ expires_at: latest });
    await query.where("expires_at", ">", latest).execute();
  }

  /** Also forgets those that have expired. */
  async saveHolder({ expiresAt, ...holder }: Holder): Promise<void> {
    await this.db.deleteFrom("holders").where("expires_at", "<", this.database.now()).execute();
    await this.db
      .insertInto("holders")
      .values({ ...holder, expires_at: expiresAt })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ expires_at: expiresAt }))
      .execute();
  }
}
