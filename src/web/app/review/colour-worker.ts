// Syntax colours are found off the page's thread, since a grammar can be slow on odd text. The page
// imports this file only to learn the address that the bundler gave it.
import { common, createLowlight } from "lowlight";

/** A piece of a line, and the classes that colour it. */
export type Piece = [text: string, classes: string];

export interface ColourRequest {
  id: number;
  path: string;
  texts: string[];
}

export interface ColourReply {
  id: number;
  /** For each text, the pieces of each of its lines. Null for an unknown language. */
  coloured: Piece[][][] | null;
}

export const address = import.meta.url;

type Tree = ReturnType<ReturnType<typeof createLowlight>["highlight"]>;

function piecesOf(nodes: Tree["children"], classes: string): Piece[] {
  return nodes.flatMap((node): Piece[] => {
    if (node.type === "text") return [[node.value, classes]];
    if (node.type !== "element") return [];
    return piecesOf(node.children, (node.properties.className as string[]).join(" "));
  });
}

function linesOf(pieces: readonly Piece[]): Piece[][] {
  const lines: Piece[][] = [[]];
  for (const [text, classes] of pieces)
    for (const [at, part] of text.split("\n").entries()) {
      if (at > 0) lines.push([]);
      if (part !== "") lines.at(-1)?.push([part, classes]);
    }
  return lines;
}

if (typeof document === "undefined") {
  const lowlight = createLowlight(common);
  self.onmessage = ({ data: { id, path, texts } }: MessageEvent<ColourRequest>): void => {
    // Extensions, and names such as Makefile, are aliases of their languages.
    const language = path.split(/[./]/).at(-1) ?? "";
    const coloured = lowlight.registered(language)
      ? texts.map((text) => linesOf(piecesOf(lowlight.highlight(language, text).children, "")))
      : null;
    self.postMessage({ id, coloured } satisfies ColourReply);
  };
}
