import * as z from "zod";
import type { Issue } from "../forge.ts";
import { type Api, User } from "./api.ts";

const GiteaIssue = z.object({
  id: z.number(),
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string(),
  user: User,
  state: z.string(),
  labels: z.array(z.object({ name: z.string() })).nullable(),
});

const UPLOAD = /^\/?(?:[\w.-]+\/[\w.-]+\/)?attachments\/([0-9a-f-]{36})$/;

export async function readIssue(api: Api, number: number): Promise<Issue> {
  return issueOf(await api.get(`${api.repository}/issues/${number}`, GiteaIssue));
}

export async function issuesLabelled(api: Api, label: string): Promise<Issue[]> {
  // Gitea splits the filter at commas, and drops from it any label that it does not know.
  const query = { state: "open", type: "issues", labels: label.includes(",") ? "" : label };
  return (await api.list(`${api.repository}/issues`, GiteaIssue, query))
    .filter(({ labels }) => labels?.some(({ name }) => name.toLowerCase() === label.toLowerCase()))
    .map(issueOf)
    .sort((one, other) => one.number - other.number);
}

function issueOf({
  number,
  html_url,
  title,
  body,
  user,
  state,
}: z.infer<typeof GiteaIssue>): Issue {
  return { number, url: html_url, title, body, author: user.login, isOpen: state === "open" };
}

/** Gitea's editor writes an upload's address whole, or from the forge's or the repository's page. */
export async function download(
  api: Api,
  address: string,
  mostBytes: number,
): Promise<Uint8Array | undefined> {
  const front = `${api.site.address}/`;
  const id = UPLOAD.exec(address.startsWith(front) ? address.slice(front.length) : address)?.[1];
  if (id === undefined) return undefined;
  const response = await api.fetch(`/attachments/${id}`, {}, { mostBytes });
  if (!response.ok) throw await api.refusalOf(response);
  return new Uint8Array(await response.arrayBuffer());
}
