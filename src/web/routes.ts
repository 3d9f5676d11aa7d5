import * as z from "zod";
import { type Access, linkOf } from "../attention/link.ts";
import { MusterError, refuse } from "../errors.ts";
import type { Context } from "../operations/context.ts";
import { answer, inbox } from "../operations/decisions.ts";
import { detail, notices, pullRequest, timeline, transcript } from "../operations/details.ts";
import { changes, diff, filePatch } from "../operations/diff.ts";
import { discard } from "../operations/discard.ts";
import { board, status, storedBoard } from "../operations/inspect.ts";
import { land, prospect } from "../operations/land.ts";
import { whatIsLacking } from "../operations/models.ts";
import { inCheckout, knownCheckouts, withAsks } from "../operations/overview.ts";
import { start } from "../operations/start.ts";
import { resume, send, stop } from "../operations/steer.ts";
import { chooseTry } from "../operations/take-try.ts";
import { findRun } from "../operations/targets.ts";
import { update } from "../operations/update.ts";
import { refuseFromClient } from "../settings/layers.ts";
import type { Addressee } from "../store/records/decision.ts";
import type { Attachable } from "../views/api.ts";
import type { Ended } from "../views/board-views.ts";
import { Lanes } from "../views/timeline.ts";
import type { DecisionView, RunSummary } from "../views/views.ts";
import type { Diff, Question, Routes } from "./api.ts";
import { forbidden } from "./guards.ts";

export const HOME_RUNS = 50;
const MAX_PATCH_CHARACTERS = 1_000_000;
const KEPT_TIMELINES = 20;
const ONLY_SCRIPTED =
  "The demo's model only follows its script. Start `muster web` in your own repository.";

/** A request that has passed the guards. The operations check its values. */
export interface Asked {
  role: Addressee;
  access: Access;
  params: Record<string, string>;
  query: Record<string, string>;
  body: Record<string, unknown>;
}

type Handlers = { [Route in keyof Routes]: (asked: Asked) => Promise<Routes[Route]["response"]> };

export function personalRoutes(context: Context, isDemo: boolean): Pick<Handlers, PersonalRoute> {
  return {
    "GET /api/me": async ({ role }) => ({ role, isDemo }),
    "GET /api/inbox": async ({ role }) => {
      const open = await inbox.run(context, { all: true });
      if (role === "facilitator") return withAsks(context, open);
      return open.filter(({ to }) => to === role).map(questionOf);
    },
    "POST /api/decisions/:id/answer": async ({ role, params: { id = "" }, body }) => {
      const { store } = context.engine;
      const decision = await store.read((reader) => reader.findDecision(id.toLowerCase()));
      // Another's decision gets the same answer as one that does not exist.
      if (role !== "facilitator" && decision?.to !== role) throw forbidden();
      if (decision?.kind === "auth" && decision.closedAt === null)
        await requireKey(context, decision);
      const { text, note } = body;
      return { id: (await answer.run(context, { id, text, note, ...serving(context) })).id };
    },
  };
}

type PersonalRoute = "GET /api/me" | "GET /api/inbox" | "POST /api/decisions/:id/answer";

export function facilitatorRoutes(
  context: Context,
  isDemo: boolean,
): Omit<Handlers, PersonalRoute> {
  const lanesOf = keptLanes();
  return {
    "GET /api/home": async ({ query, access }) => {
      const all = await board.run(context, {
        all: true,
        limit: numberIn(query.limit) ?? HOME_RUNS,
      });
      return {
        ...all,
        decisions: await withAsks(context, all.decisions),
        checkouts: await knownCheckouts(context),
        productThinkerUrl: linkOf(access, "product-thinker"),
      };
    },
    "GET /api/ended": async () => endedIn((await storedBoard(context, undefined, HOME_RUNS)).runs),
    "POST /api/runs": async ({ body }) => {
      if (isDemo) refuse(ONLY_SCRIPTED);
      return start.run(await inCheckout(context, body.checkout), {
        ask: body.ask,
        issue: body.issue,
        attach: uploadsIn(body),
        settings: await trusted(context, body.settings),
        ...serving(context),
      });
    },
    "GET /api/runs/:run": ({ params }) => status.run(context, params),
    "GET /api/runs/:run/timeline": ({ params }) => timeline.run(context, params, lanesOf),
    "GET /api/runs/:run/notices": ({ params, query }) =>
      notices.run(context, { run: params.run, after: numberIn(query.after) }),
    "POST /api/runs/:run/stop": ({ params }) => stop.run(context, { target: params.run }),
    "POST /api/runs/:run/resume": async ({ params, body }) =>
      resume.run(context, {
        run: params.run,
        settings: await trusted(context, body.settings),
        ...serving(context),
      }),
    "GET /api/runs/:run/pull-request": ({ params }) => pullRequest.run(context, params),
    "GET /api/runs/:run/prospect": ({ params }) => prospect.run(context, params),
    "POST /api/runs/:run/land": ({ params, body }) => land.run(context, { ...body, ...params }),
    "POST /api/runs/:run/choose": ({ params, body }) =>
      chooseTry.run(context, { ...body, ...params }),
    "POST /api/runs/:run/update": ({ params }) =>
      update.run(context, { ...params, ...serving(context) }),
    "POST /api/runs/:run/discard": ({ params }) => discard.run(context, params),
    "GET /api/runs/:run/patch": ({ params, query }) =>
      filePatch.run(context, { ...query, ...params }),

    "GET /api/runs/:run/tasks/:task": (asked) => detail.run(context, { task: taskIn(asked) }),
    "GET /api/runs/:run/tasks/:task/diff": async (asked) =>
      bounded(await diff.run(context, { target: taskIn(asked) })),
    "GET /api/runs/:run/tasks/:task/changes": (asked) =>
      changes.run(context, { task: taskIn(asked), scope: asked.query.scope }),
    "GET /api/runs/:run/tasks/:task/transcript": (asked) =>
      transcript.run(context, {
        task: taskIn(asked),
        agent: asked.query.agent,
        after: numberIn(asked.query.after),
        before: numberIn(asked.query.before),
        limit: numberIn(asked.query.limit),
      }),
    "POST /api/runs/:run/tasks/:task/send": async (asked) => {
      if (isDemo) refuse(ONLY_SCRIPTED);
      const message = { ...asked.body, attach: uploadsIn(asked.body), task: taskIn(asked) };
      return send.run(context, { ...message, ...serving(context) });
    },
    "POST /api/runs/:run/tasks/:task/stop": (asked) => stop.run(context, { target: taskIn(asked) }),
    "POST /api/runs/:run/tasks/:task/resume": (asked) =>
      resume.run(context, { run: taskIn(asked), ...serving(context) }),
  };
}

export function endedIn(runs: readonly RunSummary[]): Ended[] {
  return runs
    .filter(({ status }) => status !== "running" && status !== "waiting")
    .map(({ run, title, status, unfinished, endedAt }) => ({
      run,
      title,
      status,
      unfinished,
      endedAt,
    }));
}

/** Those of the runs whose timelines were asked for last. */
function keptLanes(): (run: string) => Lanes {
  const kept = new Map<string, Lanes>();
  return (run) => {
    const lanes = kept.get(run) ?? new Lanes();
    kept.delete(run);
    kept.set(run, lanes);
    for (const oldest of [...kept.keys()].slice(0, -KEPT_TIMELINES)) kept.delete(oldest);
    return lanes;
  };
}

const uploads = z.array(z.object({ name: z.string(), base64: z.base64() })).default([]);

/** A request gives the bytes, since it must not name files of this machine. */
function uploadsIn({ attach }: Asked["body"]): Attachable[] {
  const { data } = uploads.safeParse(attach);
  if (data === undefined)
    throw new MusterError("input", 'attach must be a list of {"name", "base64"}.');
  return data.map(({ name, base64 }) => ({ name, bytes: Buffer.from(base64, "base64") }));
}

/** Runs outlive the board, except with a model that lives in this process, as the demo's does. */
function serving({ supervisors }: Context): { detach: boolean } {
  return { detach: supervisors.canDetach };
}

async function trusted({ env }: Context, settings: unknown = {}): Promise<unknown> {
  const { data } = z.looseObject({}).safeParse(settings);
  if (data === undefined)
    throw new MusterError("input", 'settings must be an object, such as {"budget": 5}.');
  // Whoever has this link can open a pull request for any run.
  const { pr: _, ...others } = data;
  await refuseFromClient(others, env, "a request to the web board");
  return data;
}

/** The run would go on with the board's environment, and so would only ask again. */
async function requireKey(context: Context, { id, run }: DecisionView): Promise<void> {
  const lack = run && (await whatIsLacking(context, await findRun(context, run)));
  if (!lack) return;
  refuse(
    `This board was started without what the run needs. ${lack}\n` +
      `Run \`muster answer ${id} retry\` in a shell that has it, or start the board again from one.`,
  );
}

function questionOf(decision: DecisionView): Question {
  const { id, kind, to, text, options, recommended, openedAt } = decision;
  return { id, kind, to, text, options, recommended, openedAt, ask: null };
}

function bounded({ patch, size, notice }: Omit<Diff, "isCut">): Diff {
  const isCut = patch.length > MAX_PATCH_CHARACTERS;
  const end = isCut ? patch.lastIndexOf("\n", MAX_PATCH_CHARACTERS - 1) + 1 : undefined;
  return { patch: patch.slice(0, end), size, isCut, notice };
}

function taskIn({ params }: Asked): string {
  return `${params.run}/${params.task}`;
}

function numberIn(text: string | undefined): number | undefined {
  return text ? Number(text) : undefined;
}
