import type { Transaction } from "../store/transaction.ts";

/** Tells the person of something that is being tried again, once however often it is. */
export function noteTrouble(tx: Transaction, text: string): void {
  if (tx.run.trouble !== text) tx.log(null, { kind: "notice", text });
  tx.run.trouble = text;
}
