// Issues, and the images that are uploaded to them.
import { ForgeTrouble, type Issue } from "../forge.ts";
import { refusalOf } from "../http.ts";
import { type Client, unless, WHOLE_PAGES } from "./client.ts";
import type { Host } from "./host.ts";
import { type Account, authorOf } from "./remarks.ts";

interface Listed {
  number: number;
  html_url: string;
  title: string;
  body?: string | null;
  user: Account;
  state: string;
}

export async function readIssue({ request, at }: Client, number: number): Promise<Issue> {
  const name = `${at.owner}/${at.repo}`;
  const route = "GET /repos/{owner}/{repo}/issues/{issue_number}";
  const found = await unless([404, 410], request(route, { ...at, issue_number: number }));
  if (found === undefined) throw new ForgeTrouble("refused", `${name} has no issue ${number}.`);
  const { data } = found;
  if (data.pull_request) {
    throw new ForgeTrouble("refused", `#${number} of ${name} is a pull request, not an issue.`);
  }
  // GitHub follows an issue that was transferred, where its number is another issue's.
  if (data.number !== number) {
    throw new ForgeTrouble("refused", `Issue ${number} of ${name} has moved to ${data.html_url}.`);
  }
  return issueOf(data);
}

export async function issuesLabelled({ paginate, at }: Client, label: string): Promise<Issue[]> {
  const listed = await paginate("GET /repos/{owner}/{repo}/issues", {
    ...at,
    ...WHOLE_PAGES,
    state: "open",
    direction: "asc",
    // GitHub would read a comma as the start of a second label.
    labels: label.includes(",") ? undefined : label,
  });
  const isWanted = (each: string | { name?: string }): boolean =>
    (typeof each === "string" ? each : each.name)?.toLowerCase() === label.toLowerCase();
  return listed.filter((issue) => !issue.pull_request && issue.labels.some(isWanted)).map(issueOf);
}

function issueOf({ number, html_url, title, body, user, state }: Listed): Issue {
  const { author } = authorOf(user);
  return { number, url: html_url, title, body: body ?? "", author, isOpen: state === "open" };
}

/**
 * Most kinds of token cannot fetch a private repository's upload. So GitHub is asked to render it as
 * an image, and gives a signed address that needs no token.
 */
export async function download(
  { host, request, at, fetchWith }: Client,
  address: string,
  mostBytes: number,
): Promise<Uint8Array | undefined> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (url === undefined || !isUpload(url, host)) return undefined;
  const upload = url.origin + url.pathname;
  const { data: html } = await request("POST /markdown", {
    text: `![](<${upload}>)`,
    mode: "gfm",
    context: `${at.owner}/${at.repo}`,
  });
  const signed = /<img\b[^>]*?\ssrc="(https?:[^"]+)"/.exec(html)?.[1]?.replaceAll("&amp;", "&");
  const response = await fetchWith({ mostBytes })(signed ?? upload);
  if (!response.ok) throw await refusalOf(response);
  return new Uint8Array(await response.arrayBuffer());
}

function isUpload({ origin, pathname }: URL, { name, web }: Host): boolean {
  if (origin === new URL(web).origin) {
    return /^\/(user-attachments|storage\/user|[^/]+\/[^/]+\/assets)\/[\w./%-]+$/.test(pathname);
  }
  // Where uploads went before 2023, and where they go on a server that isolates its subdomains.
  const others = name === "github.com" ? "user-images.githubusercontent.com" : `media.${name}`;
  return origin === `https://${others}`;
}
