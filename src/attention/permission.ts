import { MusterError } from "../errors.ts";

export interface Permission {
  allowed: boolean;
  reason: string;
}

export const PERMISSION_OPTIONS = ["allow", "deny"];

/** Only the word `allow` consents. */
export function readPermission(answer: string): Permission | undefined {
  if (/^allow$/i.test(answer.trim())) return { allowed: true, reason: "" };
  const denied = /^deny\b[\s:,.]*(.*)$/is.exec(answer.trim());
  return denied === null ? undefined : { allowed: false, reason: denied[1] ?? "" };
}

export function requirePermission(answer: string): Permission {
  const permission = readPermission(answer);
  if (permission !== undefined) return permission;
  throw new MusterError("input", "This decision takes allow, or deny with a reason if you like.");
}
