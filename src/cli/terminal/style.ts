const CODES = {
  bold: [1, 22],
  dim: [2, 22],
  red: [31, 39],
  green: [32, 39],
  yellow: [33, 39],
  cyan: [36, 39],
} as const;

export type Tone = keyof typeof CODES | "plain";
export type Style = Record<Tone, (text: string) => string>;

/** What a renderer knows of the place where its lines will be shown. */
export interface Page {
  readonly style: Style;
  readonly columns: number;
  readonly isTerminal: boolean;
}

export function styleOf(coloured: boolean): Style {
  const tones = Object.entries(CODES).map(([tone, [on, off]]) => [
    tone,
    (text: string) => (coloured && text !== "" ? `\x1b[${on}m${text}\x1b[${off}m` : text),
  ]);
  return { ...Object.fromEntries(tones), plain: (text: string) => text };
}
