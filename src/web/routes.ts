import * as z from "zod";
import { type Access, linkOf } from "../attention/link.ts";
import { MusterError } from "../errors.ts";
import type { Context } from "../operations/context.ts";
import { answer, inbox } from "../operations/decisions.ts";
import { detail, notices, timeline, transcript } from "../operations/details.ts";
import { board, diff, status } from "../operations/inspect.ts";
import { land } from "../operations/land.ts";
import { inCheckout, knownCheckouts, withAsks } from "../operations/overview.ts";
import { start } from "../operations/start.ts";
import { resume, send, stop } from "../operations/steer.ts";
import { refuseFromClient } from "../settings/layers.ts";
import type { Addressee } from "../store/records/decision.ts";
import type { AskedDecision } from "../views/board-views.ts";
import type { Diff, Question, Routes } from "./api.ts";
import { forbidden } from "./guards.ts";

export const HOME_RUNS = 50;
const MAX_PATCH_CHARACTERS = 1_000_000;

/** A request that has passed the guards. The operations check its values. */
export interface Asked {
  role: Addressee;
  access: Access;
  params: Record<string, string>;
  query: Record<string, string>;
  body: Record<string, unknown>;
}

type Handlers = { [Route in keyof Routes]: (asked: Asked) => Promise<Routes[Route]["response"]> };

export function personalRoutes(context: Context): Pick<Handlers, PersonalRoute> {
  return {
    "GET /api/me": async ({ role }) => ({ role }),
    "GET /api/inbox": async ({ role }) => {
      const open = await withAsks(context, await inbox.run(context, { all: true }));
      return role === "facilitator" ? open : open.filter(({ to }) => to === role).map(questionOf);
    },
    "POST /api/decisions/:id/answer": async ({ role, params: { id = "" }, body: { text } }) => {
      if (role !== "facilitator") await requireOpenTo(context, role, id);
      return { id: (await answer.run(context, { id, text, ...serving(context) })).id };
    },
  };
}

type PersonalRoute = "GET /api/me" | "GET /api/inbox" | "POST /api/decisions/:id/answer";

export function facilitatorRoutes(context: Context): Omit<Handlers, PersonalRoute> {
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
    "POST /api/runs": async ({ body }) =>
      start.run(await inCheckout(context, body.checkout), {
        ask: body.ask,
        settings: await trusted(context, body.settings),
        ...serving(context),
      }),
    "GET /api/runs/:run": ({ params }) => status.run(context, params),
    "GET /api/runs/:run/timeline": ({ params }) => timeline.run(context, params),
    "GET /api/runs/:run/notices": ({ params, query }) =>
      notices.run(context, { run: params.run, after: numberIn(query.after) }),
    "POST /api/runs/:run/stop": ({ params }) => stop.run(context, { target: params.run }),
    "POST /api/runs/:run/resume": async ({ params, body }) =>
      resume.run(context, {
        run: params.run,
        settings: await trusted(context, body.settings),
        ...serving(context),
      }),
    "POST /api/runs/:run/land": ({ params, body }) =>
      land.run(context, { run: params.run, pr: body.pr }),

    "GET /api/runs/:run/tasks/:task": (asked) => detail.run(context, { task: taskIn(asked) }),
    "GET /api/runs/:run/tasks/:task/diff": async (asked) =>
      bounded(await diff.run(context, { target: taskIn(asked) })),
    "GET /api/runs/:run/tasks/:task/transcript": (asked) =>
      transcript.run(context, {
        task: taskIn(asked),
        agent: asked.query.agent,
        after: numberIn(asked.query.after),
        before: numberIn(asked.query.before),
        limit: numberIn(asked.query.limit),
      }),
    "POST /api/runs/:run/tasks/:task/send": (asked) =>
      // A request must not name files of this machine.
      send.run(context, { ...asked.body, attach: [], task: taskIn(asked), ...serving(context) }),
    "POST /api/runs/:run/tasks/:task/stop": (asked) => stop.run(context, { target: taskIn(asked) }),
  };
}

/** Runs outlive the board, except with a model that lives in this process, as the demo's does. */
function serving({ supervisors }: Context): { detach: boolean } {
  return { detach: supervisors.canDetach };
}

async function trusted({ env }: Context, settings: unknown = {}): Promise<unknown> {
  const { data } = z.looseObject({}).safeParse(settings);
  if (data === undefined)
    throw new MusterError("input", 'settings must be an object, such as {"budget": 5}.');
  await refuseFromClient(data, env, "a request to the web board");
  return data;
}

/** Another's decision gets the same answer as one that does not exist. */
async function requireOpenTo({ engine }: Context, role: Addressee, id: string): Promise<void> {
  const decision = await engine.store.read((reader) => reader.findDecision(id.toLowerCase()));
  if (decision?.to !== role) throw forbidden();
  if (decision.closedAt !== null)
    throw new MusterError("input", "This question no longer needs an answer.");
}

function questionOf(decision: AskedDecision): Question {
  const { id, kind, to, text, options, recommended, openedAt, ask } = decision;
  return { id, kind, to, text, options, recommended, openedAt, ask };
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
