// A reply is held in memory, stored, and sent back with every later request, so its size is bounded
// while it arrives. Each bound is several times what any model's output limit allows.

const MAX_CHARACTERS = 4_000_000;
export const MAX_PARTS = 10_000;
/** Room for a whole reply in one event, as JSON within JSON. */
export const MAX_EVENT_BYTES = 16_000_000;

/** Asking again would spend as much again, so this is never retried. */
export class ReplyTooLong extends Error {
  constructor() {
    super(
      `The reply passed the limit of ${MAX_CHARACTERS / 1e6} million characters or ` +
        `${MAX_PARTS} parts, and was dropped. Resume to ask again, or choose another model.`,
    );
  }
}

export function requireShortReply(characters: number, parts: number): void {
  if (characters > MAX_CHARACTERS || parts > MAX_PARTS) throw new ReplyTooLong();
}
