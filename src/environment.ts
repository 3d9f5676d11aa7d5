/** Environment variables. They are passed in: only the front ends read `process.env`. */
export type Environment = Readonly<Record<string, string | undefined>>;
