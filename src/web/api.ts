// The board's API, as types. Every route takes `Authorization: Bearer <token>`, and the pages `/`
// and `/ask` are opened with `?token=`.
import type { Effort } from "../model/model.ts";
import type { Settings } from "../settings/settings.ts";
import type { Addressee } from "../store/records/decision.ts";
import type { RunEvent } from "../store/records/event.ts";
import type { Landed } from "../store/records/run.ts";
import type { Discarded, Updated } from "../views/api.ts";
import type {
  AskedDecision,
  Changes,
  CheckoutView,
  Ended,
  FilePatch,
  Notices,
  Prospect,
  PullRequestDetail,
  Scope,
  TaskDetail,
  Timeline,
  TranscriptPage,
} from "../views/board-views.ts";
import type { Board, RunView } from "../views/views.ts";
import type { DiffSize, Range } from "../workspace/repository.ts";

export type * from "../views/board-views.ts";
export type * from "../views/views.ts";

/**
 * The body of every failure: 400 bad input, 401 no token or a wrong one, 403 not for this token,
 * 404 no such route, 409 refused, 413 too large, 500 a fault.
 */
export interface Failure {
  error: string;
}

export interface Me {
  role: Addressee;
  /** The board of `muster demo`, whose scripted model takes no other ask and no message. */
  isDemo: boolean;
}

/** An image or a text file. */
export interface Upload {
  name: string;
  base64: string;
}

export interface Home extends Board {
  decisions: AskedDecision[];
  /** Where a run can be started. The one that the board was started in comes first. */
  checkouts: CheckoutView[];
  /** The link to hand to the product thinker. */
  productThinkerUrl: string;
}

/** A decision as the product thinker sees it. The ask was not written for them, so `ask` is null. */
export type Question = Pick<
  AskedDecision,
  "id" | "kind" | "to" | "text" | "options" | "recommended" | "openedAt" | "ask"
>;

export interface Diff {
  patch: string;
  size: DiffSize;
  /** The patch was too long, and ends early, at the end of a line. `size` covers all of it. */
  isCut: boolean;
  /** Why the patch is of an earlier snapshot, if it is. */
  notice?: string;
}

/** The product thinker's token opens the first three, and `GET /api/changes`. */
export interface Routes {
  "GET /api/me": { response: Me };
  /** Oldest first, of every repository. The product thinker gets `Question[]`. */
  "GET /api/inbox": { response: AskedDecision[] | Question[] };
  /** `note` is what was written beside the option `text`. */
  "POST /api/decisions/:id/answer": {
    body: { text: string; note?: string };
    response: { id: string };
  };

  /** `limit` is the number of runs, 50 by default. */
  "GET /api/home": { query: { limit?: number }; response: Home };
  /** Among the newest 50 runs. */
  "GET /api/ended": { response: Ended[] };
  "POST /api/runs": {
    body: {
      checkout: string;
      ask?: string;
      issue?: number | string;
      attach?: Upload[];
      settings?: Partial<Settings>;
    };
    response: RunView;
  };
  "GET /api/runs/:run": { response: RunView };
  "GET /api/runs/:run/timeline": { response: Timeline };
  "GET /api/runs/:run/notices": { query: { after?: number }; response: Notices };
  "POST /api/runs/:run/stop": { response: RunView };
  /** New limits are `budget` (dollars), `max_tokens` and `timeout` (such as "2h"). */
  "POST /api/runs/:run/resume": { body: { settings?: Partial<Settings> }; response: RunView };
  "GET /api/runs/:run/pull-request": { response: PullRequestDetail };
  "GET /api/runs/:run/prospect": { response: Prospect };
  /** With `onto`, it is refused unless that is the current branch. */
  "POST /api/runs/:run/land": {
    body: {
      pr?: boolean;
      squash?: boolean;
      message?: string;
      try?: number;
      earlier?: boolean;
      onto?: string;
    };
    response: Landed;
  };
  "POST /api/runs/:run/choose": { body: { try: number }; response: RunView };
  "POST /api/runs/:run/update": { response: Updated };
  "POST /api/runs/:run/discard": { response: Discarded };
  /** One file of a range that `changes` gave. `oldPath` is for one that was renamed. */
  "GET /api/runs/:run/patch": {
    query: Range & { path: string; oldPath?: string };
    response: FilePatch;
  };

  "GET /api/runs/:run/tasks/:task": { response: TaskDetail };
  /** That of `root` is the run's. */
  "GET /api/runs/:run/tasks/:task/diff": { response: Diff };
  "GET /api/runs/:run/tasks/:task/changes": { query: { scope?: Scope }; response: Changes };
  /**
   * The last entries, or those just `before` a position, or those just `after` one (0 for the
   * start). `agent` is by default the worker, and `limit` 100, at most 500.
   */
  "GET /api/runs/:run/tasks/:task/transcript": {
    query: { agent?: string; before?: number; after?: number; limit?: number };
    response: TranscriptPage;
  };
  /** A message also sets a stopped or failed task to work again. */
  "POST /api/runs/:run/tasks/:task/send": {
    body: { text: string; effort?: Effort; attach?: Upload[]; commentsOn?: Range };
    response: { run: string; task: string };
  };
  "POST /api/runs/:run/tasks/:task/stop": { response: RunView };
  "POST /api/runs/:run/tasks/:task/resume": { response: RunView };
}

/**
 * Server-sent events, to be read with `fetch`. Each `data` is one line of JSON. A stream stays open
 * until the reader leaves or its token is replaced, and a comment line comes every 15 seconds while it is quiet.
 */
export interface Streams {
  /**
   * Each event's `id` is its `seq`. It starts after `Last-Event-ID`, or else after the query's
   * `after`, or else at the first event.
   */
  "GET /api/runs/:run/events": { query: { after?: number }; data: RunEvent };
  /**
   * What to fetch again. The first message names all, so a drop loses nothing. With `run`, it also
   * tells when that run's view changed, which can happen with no event. The product thinker hears
   * only of their inbox.
   */
  "GET /api/changes": { query: { run?: string }; data: { changed: Subject[] } };
}

export type Subject = "home" | "inbox" | "ended" | "run";
