import { createHash, timingSafeEqual } from "node:crypto";
import type { MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { secureHeaders } from "hono/secure-headers";
import { type Access, readAccess } from "../attention/link.ts";
import type { Addressee } from "../store/records/decision.ts";

/** Room for the longest text that an operation takes, as JSON, and for a run's files as base64. */
const MAX_BODY_MIB = { text: 2, files: 22 };
const TAKES_FILES = /^\/api\/runs(\/[^/]+\/tasks\/[^/]+\/send)?$/;
const LOOPBACK = /^(127\.0\.0\.1|localhost)(:\d+)?$/;
const ROLES: readonly Addressee[] = ["facilitator", "product-thinker"];

/** What the guards have established about a request. */
export interface Guarded {
  Variables: { role: Addressee; access: Access };
}

export const strictHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'", "data:"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
  },
  referrerPolicy: "no-referrer",
  xFrameOptions: "DENY",
  // It would bind every other name under the host of the user's tunnel.
  strictTransportSecurity: false,
});

/** Keeps out other sites, including one whose name was pointed at this machine. */
export function ownSiteOnly(publicUrl: URL | undefined): MiddlewareHandler {
  return ({ req }, next) => {
    const host = req.header("host")?.toLowerCase() ?? "";
    const isLocal = LOOPBACK.test(host);
    if (!isLocal && host !== publicUrl?.host) {
      const message =
        "The board is not served under this name. Behind a tunnel, start it with --public-url.";
      throw new HTTPException(403, { message });
    }
    const origin = req.header("origin");
    const isOwn = origin === publicUrl?.origin || (isLocal && origin === `http://${host}`);
    if (origin !== undefined && !isOwn)
      throw new HTTPException(403, { message: "The board answers only its own pages." });
    return next();
  };
}

/** The tokens are read for each request, so new ones end the old on a board that is running. */
export function tokenHoldersOnly(home: string): MiddlewareHandler<Guarded> {
  return async (exchange, next) => {
    const given = /^Bearer +(\S+)$/i.exec(exchange.req.header("authorization") ?? "")?.[1] ?? "";
    const access = await readAccess(home);
    const [role] = ROLES.filter((role) => access && isSame(given, access.tokens[role]));
    if (access === undefined || role === undefined) {
      exchange.header("WWW-Authenticate", "Bearer");
      const message =
        "This link is incomplete or out of date. `muster web` prints the current ones.";
      throw new HTTPException(401, { message });
    }
    exchange.set("role", role);
    exchange.set("access", access);
    await next();
  };
}

export const facilitatorOnly: MiddlewareHandler<Guarded> = (exchange, next) => {
  if (exchange.var.role !== "facilitator") throw forbidden();
  return next();
};

export function forbidden(): HTTPException {
  return new HTTPException(403, { message: "This link opens only your own questions." });
}

export const boundedBodies: MiddlewareHandler<Guarded> = (exchange, next) => {
  const takesFiles = exchange.var.role === "facilitator" && TAKES_FILES.test(exchange.req.path);
  const most = MAX_BODY_MIB[takesFiles ? "files" : "text"];
  const onError = (): never => {
    // The rest of the body is not read, so the connection cannot carry another request.
    exchange.header("Connection", "close");
    throw new HTTPException(413, { message: `The request is over ${most} MiB. Send less.` });
  };
  return bodyLimit({ maxSize: most * 1024 * 1024, onError })(exchange, next);
};

/** Whether the token that opened a request is still its addressee's. */
export async function isStillOpen(home: string, seen: Guarded["Variables"]): Promise<boolean> {
  return (await readAccess(home))?.tokens[seen.role] === seen.access.tokens[seen.role];
}

/** Digests have one length, which a comparison in constant time needs. */
function isSame(given: string, token: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(token));
}
