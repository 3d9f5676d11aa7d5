// A stand-in for GitHub Enterprise Server on loopback: its API, its git, and its file storage.
import { spawn } from "node:child_process";
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer, text } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { tempFolder } from "../temp.ts";
import { faultsOfExchange } from "./description.ts";
import { Repository } from "./repository.ts";
import { failure, List, NOT_FOUND, Reply, ROUTES } from "./routes.ts";

export const tokenOf = (login) => `dummy_${Buffer.from(login).toString("hex")}`;

const PATTERNS = Object.keys(ROUTES).map((route) => ({
  route,
  pattern: new RegExp(`^${route.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
}));

/** The test fails at its end if a request or a reply was not as GitHub describes it. */
export async function startGitHub() {
  const site = new Site(tempFolder());
  site.origin = await listen((request, response) => site.serve(request, response), site.faults);
  site.storage = await listen(
    (request, response) => site.serveFile(request, response),
    site.faults,
  );
  onTestFinished(() => expect(site.faults).toEqual([]));
  return site;
}

async function listen(serve, faults) {
  const server = createServer((request, response) =>
    serve(request, response).catch((error) => {
      if (error.code !== "ECONNRESET") faults.push(error.stack);
      response.destroy();
    }),
  );
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

class Site {
  repositories = [];
  /** Each request to the API, with its reply. */
  exchanges = [];
  faults = [];
  uploads = new Map();
  /** Is given each request first, and may answer it in GitHub's place. */
  intercept = (_request) => undefined;
  #stored = new Map();

  constructor(folder) {
    this.folder = folder;
  }

  addRepository(fullName, parent?) {
    this.repositories.push(new Repository(this, fullName, parent));
    return this.repositories.at(-1);
  }

  find(fullName) {
    return this.repositories.find((one) => one.fullName.toLowerCase() === fullName.toLowerCase());
  }

  failOnce(status, message, headers) {
    const usual = this.intercept;
    this.intercept = () => {
      this.intercept = usual;
      return failure(status, message, headers);
    };
  }

  /** Gives the address that an issue shows, at which a token alone gets nothing. */
  upload(bytes) {
    const address = `${this.origin}/user-attachments/assets/${randomUUID()}`;
    this.uploads.set(address, bytes);
    return address;
  }

  /** Gives a signed address at another origin. */
  store(content) {
    const path = `/${randomUUID()}?expires=60&signature=1`;
    this.#stored.set(path, content);
    return this.storage + path;
  }

  async serveFile({ url, headers }, response) {
    if (headers.authorization) this.faults.push("The token was sent to the file storage.");
    response.writeHead(this.#stored.has(url) ? 200 : 404).end(this.#stored.get(url));
  }

  async serve(request, response) {
    const url = new URL(request.url, this.origin);
    if (url.pathname.includes(".git/")) return this.#serveGit(request, url, response);
    const { status, body, headers } = url.pathname.startsWith("/api/")
      ? await this.#answer(request, url)
      : NOT_FOUND;
    response.writeHead(status, { "content-type": "application/json; charset=utf-8", ...headers });
    response.end(typeof body === "object" ? JSON.stringify(body) : body);
  }

  async #answer(request, url) {
    const path = url.pathname.replace(/^\/api(\/v3(?!\/graphql)|(?=\/graphql$))/, "");
    const line = `${request.method} ${path}`;
    const { route, pattern } = PATTERNS.find((one) => one.pattern.test(line)) ?? {};
    if (!route) throw new Error(`The stand-in has no ${line}.`);
    const parts = Object.entries(pattern.exec(line).groups ?? {});
    const sent = await text(request);
    const asked = {
      ...Object.fromEntries(parts.map(([name, value]) => [name, decodeURIComponent(value)])),
      route,
      query: Object.fromEntries(url.searchParams),
      body: sent ? JSON.parse(sent) : undefined,
      login: loginOf(request),
    };
    const intercepted = this.intercept(asked);
    const reply = intercepted ?? replyOf(this.#route(asked), url);
    const exchange = { ...asked, status: reply.status, reply: reply.body };
    if (!intercepted && !reply.headers["www-authenticate"]) {
      this.faults.push(...faultsOfExchange(exchange));
    }
    const final = request.method === "GET" ? unlessUnchanged(reply, request) : reply;
    this.exchanges.push({ ...exchange, status: final.status });
    return final;
  }

  #route(asked) {
    const { login, owner, repo, issue_number, pull_number } = asked;
    if (!login) return failure(401, "Bad credentials", { "www-authenticate": "Bearer" });
    const repository = repo && this.find(`${owner}/${repo}`);
    const number = issue_number ?? pull_number;
    const issue = repository?.issues[number - 1];
    if ((repo && !repository) || (number && !issue) || (pull_number && !issue.pull)) {
      return NOT_FOUND;
    }
    return ROUTES[asked.route]({ ...asked, site: this, repository, issue });
  }

  async #serveGit(request, url, response) {
    const env = {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: this.folder,
      GIT_HTTP_EXPORT_ALL: "1",
      REMOTE_USER: "anyone",
      PATH_INFO: url.pathname,
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers["content-type"],
      HTTP_CONTENT_ENCODING: request.headers["content-encoding"],
    };
    const backend = spawn("git", ["http-backend"], { env, stdio: ["pipe", "pipe", "ignore"] });
    backend.stdin.on("error", () => {}).end(await buffer(request));
    const output = await buffer(backend.stdout);
    const end = output.indexOf("\r\n\r\n");
    const lines = output.subarray(0, end).toString().split("\r\n");
    const { Status = "200", ...headers } = Object.fromEntries(lines.map((one) => one.split(": ")));
    response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(end + 4));
  }
}

function loginOf({ headers }) {
  const hex = /^(?:token|bearer) dummy_(\w+)$/i.exec(headers.authorization)?.[1];
  return hex && Buffer.from(hex, "hex").toString();
}

function replyOf(answer, url) {
  if (answer instanceof Reply) return answer;
  if (!(answer instanceof List)) return new Reply(200, answer);
  const { items, key } = answer;
  const size = Math.min(Number(url.searchParams.get("per_page") ?? 30), 100);
  const page = Number(url.searchParams.get("page") ?? 1);
  const part = items.slice((page - 1) * size, page * size);
  url.searchParams.set("page", page + 1);
  const headers = page * size < items.length ? { link: `<${url}>; rel="next"` } : {};
  return new Reply(200, key ? { total_count: items.length, [key]: part } : part, headers);
}

/** The tag is of the body alone, so a full last page keeps it when another page follows. */
function unlessUnchanged(reply, { headers }) {
  if (reply.status !== 200) return reply;
  const etag = `W/"${createHash("sha256").update(JSON.stringify(reply.body)).digest("hex")}"`;
  return headers["if-none-match"] === etag
    ? new Reply(304, undefined, { etag })
    : new Reply(200, reply.body, { ...reply.headers, etag });
}
