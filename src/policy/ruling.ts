/** `reason` is for the agent in a refusal, and for a person in a hold. */
export type Ruling = { kind: "pass" } | { kind: "refuse" | "hold"; reason: string };

export const PASS: Ruling = { kind: "pass" };

/** A tool call, of the built-in agent's or another's. */
export interface Call {
  tool: string;
  input: unknown;
  /** The Bash source, if the call runs a command. */
  command?: string;
  /** Whether the tool itself changes nothing. A command is judged by what it runs instead. */
  readsOnly: boolean;
}

/** Who makes a call, and where. */
export interface Caller {
  run: string;
  task: string;
  role: string;
  checkout: string;
  workspace: string;
  sandboxed: boolean;
  /** Why it may only look, if that is so. */
  onlyLooks?: string;
}

export interface Policy {
  /** Rejects only when `signal` aborts. */
  ruleOn(call: Call, caller: Caller, signal: AbortSignal): Promise<Ruling>;
}
