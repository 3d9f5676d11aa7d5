import { MusterError } from "../errors.ts";

const UNIT_MS: Record<string, number> = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?) ?([smhd]) ?/gy;

/** Undefined if the text is not a duration. */
export function parseDuration(text: string): number | undefined {
  let rest = text.trim().toLowerCase();
  if (rest === "") return undefined;
  let ms = 0;
  for (const [part, amount, unit = ""] of rest.matchAll(PART)) {
    ms += Number(amount) * (UNIT_MS[unit] ?? 0);
    rest = rest.slice(part.length);
  }
  return rest === "" && Number.isSafeInteger(Math.round(ms)) ? Math.round(ms) : undefined;
}

export function durationMs(text: string): number {
  const ms = parseDuration(text);
  if (ms !== undefined) return ms;
  throw new MusterError(
    "input",
    `${JSON.stringify(text)} is not a duration. Give a number and a unit, as in 90s, 30m, 1h30m or 7d.`,
  );
}
