import { linesOf } from "../../printable.ts";
import { quoted } from "../../shell/quote.ts";
import type { Page } from "../terminal/style.ts";

export interface TypedMessage {
  task: string;
  text: string;
}

/** What a person typed and could not send, as the commands that would send it. */
export function renderUnsent(run: string, messages: TypedMessage[], { style }: Page): string[] {
  return messages.flatMap(({ task, text }) => {
    const command = `muster send ${run}/${task} ${text.startsWith("-") ? "-- " : ""}${quoted(text)}`;
    return [style.yellow("What you typed was not sent. To send it:"), ...linesOf(command), ""];
  });
}
