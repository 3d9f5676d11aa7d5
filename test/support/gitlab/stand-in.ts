// A stand-in for GitLab on loopback, with its tokens, paging, tags and rate limit.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { tempFolder } from "../temp.ts";
import { nextId, Project } from "./project.ts";
import { Refusal, ROUTES } from "./routes.ts";

export const tokenOf = (user) => `glpat-of-${user}`;

/** `root` is the folder under which a self-hosted one may be served, such as `/gitlab`. */
export async function startGitLab(root = "") {
  const http = createServer((request, response) => serve(server, root, request, response));
  await once(http.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void http.close().closeAllConnections());
  const server = {
    address: `http://127.0.0.1:${http.address().port}${root}`,
    folder: tempFolder(),
    users: {},
    projects: [],
    /** Each request that a route took, with the `status` and any `reply` that it got. */
    exchanges: [],
    /** If set, the next request is turned away for that long. */
    limitedSeconds: undefined,
    addUser(name, more = {}) {
      server.users[name] = {
        id: nextId(),
        state: "active",
        scopes: ["api"],
        isBot: false,
        ...more,
      };
    },
    addProject(path, parent?) {
      server.projects.push(new Project(server, path, parent));
      return server.projects.at(-1);
    },
    projectAt(key) {
      const project = server.projects.find(({ id, path }) => id === Number(key) || path === key);
      if (!project) throw new Refusal(404, "404 Project Not Found");
      return project;
    },
  };
  return server;
}

async function serve(server, root, request, response) {
  const url = new URL(request.url, server.address);
  const body = await text(request);
  if (server.limitedSeconds) {
    response.writeHead(429, { "retry-after": server.limitedSeconds, "ratelimit-remaining": 0 });
    server.limitedSeconds = undefined;
    return response.end("Retry later\n");
  }
  try {
    const { route, path } = routeOf(request.method, url.pathname, root);
    const given = { ...Object.fromEntries(url.searchParams), ...JSON.parse(body || "{}") };
    const exchange = { route, given };
    server.exchanges.push(exchange);
    response.on("finish", () => Object.assign(exchange, { status: response.statusCode }));
    const user = requireUser(server, request);
    const project = path.project && server.projectAt(path.project);
    exchange.reply = ROUTES[route].answer({ server, user, project, path, given });
    return send(exchange.reply, url, request, response);
  } catch (error) {
    response.writeHead(error.status ?? 500, { "content-type": "application/json" });
    return response.end(JSON.stringify(error.body ?? { message: error.stack }));
  }
}

function routeOf(method, pathname, root) {
  for (const route of Object.keys(ROUTES)) {
    const pattern = route.replace(" ", ` ${root}/api/v4`).replace(/:(\w+)/g, "(?<$1>[^/]+)");
    const match = new RegExp(`^${pattern}$`).exec(`${method} ${pathname}`);
    const parts = Object.entries(match?.groups ?? {});
    const path = Object.fromEntries(parts.map(([key, part]) => [key, decodeURIComponent(part)]));
    if (match) return { route, path };
  }
  throw new Refusal(404, "404 Not Found", "error");
}

function requireUser({ users }, { method, headers }) {
  const user = Object.keys(users).find(
    (name) => headers.authorization === `Bearer ${tokenOf(name)}`,
  );
  if (!user) throw new Refusal(401, "401 Unauthorized");
  const enough = method === "GET" ? ["api", "read_api"] : ["api"];
  if (users[user].scopes?.some((scope) => enough.includes(scope)) === false)
    throw new Refusal(403, "insufficient_scope", "error");
  return user;
}

function send(reply, url, { method, headers }, response) {
  if (reply instanceof Uint8Array) return response.end(reply);
  const json = JSON.stringify(Array.isArray(reply) ? pageOf(reply, url, response) : reply);
  const etag = `W/"${createHash("sha256").update(json).digest("hex").slice(0, 32)}"`;
  if (headers["if-none-match"] === etag) return response.writeHead(304, { etag }).end();
  const status = method === "POST" ? 201 : 200;
  return response.writeHead(status, { "content-type": "application/json", etag }).end(json);
}

function pageOf(list, url, response) {
  const page = Number(url.searchParams.get("page") ?? 1);
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 20), 100);
  if (list.length > page * size) {
    url.searchParams.set("page", page + 1);
    response.setHeader("link", `<${url}>; rel="next"`);
  }
  return list.slice((page - 1) * size, page * size);
}
