import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { type Context as Exchange, Hono, type MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { getMimeType } from "hono/utils/mime";
import * as z from "zod";
import { codeOf, MusterError, messageOf } from "../errors.ts";
import { COMMAND_FILE, type Context } from "../operations/context.ts";
import type { Opened } from "../operations/open.ts";
import { findTask } from "../operations/targets.ts";
import { decodeUserText } from "../settings/user-file.ts";
import { ROOT } from "../store/records/task.ts";
import type { Failure } from "./api.ts";
import {
  boundedBodies,
  facilitatorOnly,
  forbidden,
  type Guarded,
  ownSiteOnly,
  strictHeaders,
  tokenHoldersOnly,
} from "./guards.ts";
import { type Asked, facilitatorRoutes, personalRoutes } from "./routes.ts";
import { changeFeed, eventFeed, streamOf } from "./streams.ts";

const STATUS = { input: 400, refused: 409, failed: 500 } as const;

/** A request meets these in order, so a route below `facilitatorOnly` is closed to all others. */
export function siteOf(
  { context, track }: Opened,
  publicUrl: URL | undefined,
  isDemo: boolean,
): Hono<Guarded> {
  const site = new Hono<Guarded>();
  const add = (handlers: Record<string, (asked: Asked) => Promise<object>>): void => {
    for (const [route, handle] of Object.entries(handlers)) {
      const [method, path] = route.split(" ") as [string, string];
      site.on(method, path, async (exchange) =>
        exchange.json(await track(handle(await askedIn(exchange)))),
      );
    }
  };
  site.use(strictHeaders, notStored, ownSiteOnly(publicUrl));
  site.route("/", pages);

  site.use("/api/*", tokenHoldersOnly(context.home), boundedBodies);
  add(personalRoutes(context, isDemo));
  site.get("/api/changes", async (exchange) => {
    const [{ role }, run] = [exchange.var, exchange.req.query("run")];
    if (run !== undefined && role !== "facilitator") throw forbidden();
    return streamOf(context, exchange, await changeFeed(context, role, run));
  });

  site.use("/api/*", facilitatorOnly);
  site.use("/api/runs/:run/*", existing(context));
  site.use("/api/runs/:run/tasks/:task/*", existing(context));
  add(facilitatorRoutes(context, isDemo));
  site.get("/api/runs/:run/events", async (exchange) => {
    const { req } = exchange;
    const after = req.header("last-event-id") || req.query("after") || "0";
    return streamOf(context, exchange, await eventFeed(context, req.param("run"), after));
  });

  return site
    .notFound((exchange) => exchange.json<Failure>({ error: "The board has no such route." }, 404))
    .onError(failureOf);
}

const notStored: MiddlewareHandler = (exchange, next) => {
  exchange.header("Cache-Control", "no-store");
  return next();
};

function existing(context: Context): MiddlewareHandler {
  return async ({ req }, next) => {
    const target = `${req.param("run")}/${req.param("task") ?? ROOT}`;
    await findTask(context, target).catch((error: unknown) => {
      const isMissing = error instanceof MusterError && error.kind === "input";
      throw isMissing ? new HTTPException(404, { message: error.message }) : error;
    });
    await next();
  };
}

async function askedIn({ req, var: guarded }: Exchange<Guarded>): Promise<Asked> {
  const body = objectIn(decodeUserText(Buffer.from(await req.arrayBuffer()), "The body"));
  return { ...guarded, params: req.param(), query: req.query(), body };
}

function objectIn(body: string): Record<string, unknown> {
  try {
    return z.looseObject({}).parse(JSON.parse(body || "{}"));
  } catch {
    throw new MusterError("input", 'The body must be a JSON object, such as {"text": "yes"}.');
  }
}

function failureOf(error: Error, exchange: Exchange<Guarded>): Response {
  if (error instanceof HTTPException) return exchange.json({ error: error.message }, error.status);
  const status = error instanceof MusterError ? STATUS[error.kind] : 500;
  // The words of a fault can name paths on this machine.
  const isTold = status === 400 || exchange.var.role === "facilitator";
  const text = isTold ? messageOf(error) : "Muster could not do that. Tell whoever sent this link.";
  return exchange.json({ error: text }, status);
}

const FOLDER = join(dirname(COMMAND_FILE), "web");

/** The bundled app. It is the same for everyone and holds no data, so it needs no token. */
export const pages = new Hono()
  .on("GET", ["/", "/ask"], async (exchange) => exchange.html(String(await read("index.html"))))
  .get("/assets/:name{[\\w-]+\\.\\w+}", async (exchange) => {
    const name = exchange.req.param("name");
    const packed = await read(join("assets", `${name}.gz`));
    const takesGzip = /\bgzip\b/.test(exchange.req.header("accept-encoding") ?? "");
    return exchange.body(new Uint8Array(takesGzip ? packed : gunzipSync(packed)), 200, {
      "Content-Type": getMimeType(name) ?? "application/octet-stream",
      "Cache-Control": "public, max-age=31536000, immutable",
      Vary: "Accept-Encoding",
      ...(takesGzip && { "Content-Encoding": "gzip" }),
    });
  });

function read(name: string): Promise<Buffer> {
  return readFile(join(FOLDER, name)).catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
    throw new HTTPException(404, { message: `This build of the board has no ${name}.` });
  });
}
