import { someOf } from "../text.ts";
import type { Refusable } from "./causes.ts";
import { type Entry, type History, imagesOf, type ToolSpec } from "./history.ts";
import type { Failure, ModelRequest } from "./model.ts";

/** An agent can do without the tools of an MCP server, and not without Muster's own. */
const isDispensable = ({ name }: ToolSpec): boolean => name.startsWith("mcp__");

/**
 * What a provider has turned down, and is not sent again. No table can say what an arbitrary
 * server's model takes, so this is learned from its refusals, and lasts as long as the process.
 */
export class Omissions {
  effort: boolean;
  allImages = false;
  /** By their data. */
  readonly images = new Set<string>();
  readonly #tools = new Set<string>();

  constructor({ effort }: { effort: boolean }) {
    this.effort = effort;
  }

  /** Rises whenever something more is left out. */
  get count(): number {
    return Number(this.effort) + Number(this.allImages) + this.images.size + this.#tools.size;
  }

  toolsOf({ tools }: ModelRequest): ToolSpec[] {
    return tools.filter(({ name }) => !this.#tools.has(name));
  }

  /** Leaves out what a refusal of `request` points at. Gives its name, if a person should know. */
  add(refused: Refusable, words: string, request: ModelRequest): string | undefined {
    switch (refused) {
      case "effort":
        this.effort ||= request.effort !== undefined;
        return undefined;
      case "all-images":
        if (this.allImages || this.#imagesIn(request.history).length === 0) return undefined;
        this.allImages = true;
        return "images";
      case "an-image": {
        const images = this.#suspectImages(request);
        for (const image of images) this.images.add(image);
        return images.length > 0 ? "an image" : undefined;
      }
      case "a-tool": {
        const names = suspectTools(this.toolsOf(request), words).map(({ name }) => name);
        for (const name of names) this.#tools.add(name);
        return someOf(names) || undefined;
      }
    }
  }

  /** No provider says which image it means. Those before its last reply have got through once. */
  #suspectImages({ history }: ModelRequest): string[] {
    const newest = this.#imagesIn(sinceLastReply(history));
    return newest.length > 0 ? newest : this.#imagesIn(history);
  }

  #imagesIn(entries: readonly Entry[]): string[] {
    return entries
      .flatMap(imagesOf)
      .map(({ base64 }) => base64)
      .filter((image) => !this.images.has(image));
  }
}

/** Servers word a refusal of images in many ways, so one that has just been attached is doubted. */
export function suspectAttached(
  { kind }: Failure,
  { history }: ModelRequest,
): Refusable | undefined {
  const hasImage = (entry: Entry): boolean => entry.role === "user" && imagesOf(entry).length > 0;
  return kind === "fatal" && sinceLastReply(history).some(hasImage) ? "an-image" : undefined;
}

function sinceLastReply(history: History): History {
  return history.slice(history.findLastIndex(({ role }) => role === "assistant") + 1);
}

/** Providers point at a tool by its name, by its place in the list, or not at all. */
function suspectTools(sent: readonly ToolSpec[], words: string): ToolSpec[] {
  const [, most] = /array with maximum length (\d+)/.exec(words) ?? [];
  if (most !== undefined) return sent.slice(Number(most)).filter(isDispensable);
  const places = [
    ...words.matchAll(/(?:declarations|tools(?!\[0\]\.function_?declarations))[.[](\d+)/gi),
  ].map(([, place]) => Number(place));
  const names = new Set(words.match(/[\w-]+/g));
  const named = sent.filter(
    (tool, place) => places.includes(place) || (isDispensable(tool) && names.has(tool.name)),
  );
  return (named.length > 0 ? named : sent).filter(isDispensable);
}
