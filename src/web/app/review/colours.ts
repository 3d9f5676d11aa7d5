import { useEffect, useState } from "preact/hooks";
import type { ColourReply, ColourRequest, Piece } from "./colour-worker.ts";
import type { Line } from "./patch.ts";

const MOST_CHARACTERS = 500_000;
/** After this, the files that are waiting go without colours. */
const PATIENCE_MS = 10_000;

export type Colours = ReadonlyMap<Line, Piece[]>;

const NONE: Colours = new Map();
const waiting = new Map<number, (coloured: ColourReply["coloured"]) => void>();
let worker: Worker | undefined;
let requests = 0;

function giveUp(): void {
  worker?.terminate();
  worker = undefined;
  for (const settle of waiting.values()) settle(null);
}

async function colour(request: Omit<ColourRequest, "id">): Promise<ColourReply["coloured"]> {
  const { address } = await import("./colour-worker.ts");
  worker ??= new Worker(address, { type: "module" });
  worker.onmessage = ({ data }: MessageEvent<ColourReply>): void =>
    waiting.get(data.id)?.(data.coloured);
  const id = ++requests;
  worker.postMessage({ id, ...request });
  const timer = setTimeout(giveUp, PATIENCE_MS);
  return new Promise<ColourReply["coloured"]>((settle) => waiting.set(id, settle)).finally(() => {
    waiting.delete(id);
    clearTimeout(timer);
  });
}

/** Each side is coloured as a whole, so that a line within a long comment or string is known as one. */
async function coloursOf(path: string, lines: readonly Line[]): Promise<Colours> {
  const sides = (["before", "after"] as const).map((side) =>
    lines.filter((line) => line[side] !== undefined),
  );
  const texts = sides.map((side) => side.map(({ text }) => text).join("\n"));
  if (lines.length === 0 || texts.some(({ length }) => length > MOST_CHARACTERS)) return NONE;
  const colours = new Map<Line, Piece[]>();
  for (const [side, pieces] of (await colour({ path, texts }))?.entries() ?? [])
    for (const [at, line] of sides[side]?.entries() ?? []) colours.set(line, pieces[at] ?? []);
  return colours;
}

/** Lines are drawn plain until their colours have come, and stay so if those never do. */
export function useColours(path: string, lines: readonly Line[]): Colours {
  const [colours, setColours] = useState(NONE);
  useEffect(() => {
    let isWanted = true;
    coloursOf(path, lines).then(
      (found) => isWanted && setColours(found),
      () => {},
    );
    return () => {
      isWanted = false;
    };
  }, [path, lines]);
  return colours;
}
