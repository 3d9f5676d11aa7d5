/** Environment variables. They are passed in: only the front ends read `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;

/** The value of the first of these variables that holds more than blanks, trimmed. */
export function firstSet(env: Environment, names: readonly string[]): string | undefined {
  return names.map((name) => env[name]?.trim()).find(Boolean);
}
