import type { History } from "../../model/history.ts";
import type { Conversation } from "../../store/reader.ts";
import { agentOf } from "../../store/records/task.ts";
import { bullets, paragraphs } from "../../text.ts";
import type { Step } from "../conversation.ts";
import { type RoleBehaviour, transcriptOf } from "../conversation.ts";
import { rulesAhead } from "../path-rules.ts";
import { INTERRUPTED, section } from "../prompts/worker.ts";

const RETOLD_CHARACTERS = 60_000;

export const GO_ON =
  "Your turn was interrupted. A call that was under way may have done none, some or all of its " +
  "work, so check before you repeat it. Carry on.";

/** For an outside agent that has heard the first `told` entries, but remembers none. */
export function wholePrompt(step: Step, told: number): string {
  const { conversation, behaviour, lease } = step;
  const key = agentOf(lease.task, behaviour.role).outside?.verdictKey;
  const { system, history } = conversation;
  return paragraphs(
    system,
    howToCall(conversation, behaviour, key),
    rulesAhead(step),
    told > 0 && handOver(history.slice(0, told)),
    toldSince(history, told),
  );
}

export function toldSince(history: History, told: number): string {
  return paragraphs(...history.slice(told).map((entry) => entry.role === "user" && entry.text));
}

/** The brief for whoever takes over a conversation that it cannot load. */
export function handOver([brief, ...rest]: History): string {
  const since = transcriptOf([{ role: "user", text: "" }, ...rest], RETOLD_CHARACTERS);
  return paragraphs(
    brief?.role === "user" && brief.text,
    INTERRUPTED,
    section("What it was told, and what it said", since),
  );
}

function howToCall(
  { tools }: Conversation,
  behaviour: RoleBehaviour,
  key: string | undefined,
): string {
  const offered = tools.filter(({ name }) => behaviour.tools.some((tool) => tool.name === name));
  if (offered.length === 0) return "";
  return paragraphs(
    "Besides your own tools you have these of Muster's. Call one from your shell, as " +
      "`muster task TOOL --name value`; `muster task TOOL --help` gives its arguments.",
    bullets(offered.map(({ name, description }) => `${name}: ${description}`)),
    behaviour.role === "reviewer"
      ? `So your review ends with: muster task verdict${key ? ` --key ${key}` : ""} --result holds|fails|unproven --reason "..."`
      : "None of them waits. To wait for tasks or an answer, end your turn: you will be told.",
  );
}
