/**
 * A house rule that was remembered for a checkout. It binds later runs once a person accepts it.
 */
export interface Rule {
  id: string;
  checkout: string;
  text: string;
  accepted: boolean;
  /** The `<run>/<task>` that proposed it. Null if a person wrote it. */
  from: string | null;
}
