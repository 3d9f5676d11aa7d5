import { MusterError } from "../errors.ts";
import type { Terms } from "../records/run.ts";

/** What a person's answer does to an inferred check that fails without the work too. */
export function withRuling(terms: Terms, command: string, answer: string): Partial<Terms> {
  const [, word = "", rest = ""] = /^(\S+)\s*(.*)$/s.exec(answer.trim()) ?? [];
  const { settings } = terms;
  const checks = settings.check ?? [];
  if (word.toLowerCase() === "fix") return { mustPass: [...terms.mustPass, command] };
  if (word.toLowerCase() === "waive") {
    const check = checks.filter((each) => each !== command);
    return { settings: { ...settings, check }, waived: [...terms.waived, command] };
  }
  if (word.toLowerCase() === "replace" && rest !== "") {
    const check = checks.map((each) => (each === command ? rest : each));
    return { settings: { ...settings, check }, mustPass: [...terms.mustPass, rest] };
  }
  throw new MusterError("input", "This decision takes fix, waive, or replace and a command.");
}
