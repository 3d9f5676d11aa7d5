/** A process that may hold leases. They all expire when it stops renewing this record. */
export interface Holder {
  id: string;
  /** Processes with the same value can see each other's ids. */
  machine: string;
  pid: number;
  expiresAt: number;
}
