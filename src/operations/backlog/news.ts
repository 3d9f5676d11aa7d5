import type { BacklogFollowing } from "../../views/api.ts";

/** What a backlog tells its caller. It looks again and again, and says each thing once. */
export class News {
  readonly #onNews: BacklogFollowing["onNews"];
  readonly #last = new Map<string | number, string>();

  constructor(onNews?: BacklogFollowing["onNews"]) {
    this.#onNews = onNews;
  }

  /** `subject` is an issue's number, or a word for something that concerns them all. */
  tell(subject: string | number, text: string, { isFault = false } = {}): void {
    if (this.#last.get(subject) === text) return;
    this.#last.set(subject, text);
    this.#onNews?.({ issue: typeof subject === "number" ? subject : null, text, isFault });
  }
}
