// GitLab's issues, and the files that are uploaded to them.

import { unescape as decoded } from "node:querystring";
import type { IssueSchema } from "@gitbeaker/core";
import { ForgeTrouble, type Issue } from "../forge.ts";
import { apiOf, type Projects, unlessMissing, WHOLE } from "./api.ts";

const UPLOAD = /^(.*)\/uploads\/([\da-f]{10,32})\/([^/?#]+)$/;

export async function readIssue({ api, target }: Projects, number: number): Promise<Issue> {
  const issue = await unlessMissing(api.Issues.show(number, { projectId: target.id }));
  if (issue !== undefined) return issueOf(issue);
  throw new ForgeTrouble(
    "refused",
    `${target.path_with_namespace} has no issue #${number} that GITLAB_TOKEN may see. Check the number.`,
  );
}

export async function issuesLabelled({ api, target }: Projects, label: string): Promise<Issue[]> {
  const issues = await api.Issues.all({
    projectId: target.id,
    labels: label,
    state: "opened",
    orderBy: "created_at",
    sort: "asc",
    ...WHOLE,
  });
  // To GitLab, the labels `Any` and `None` are wildcards.
  return issues.filter(({ labels }) => labels.some((name) => name === label)).map(issueOf);
}

/**
 * An issue's text has `/uploads/SECRET/NAME`, which is meant from the project's page. That page
 * takes no token, so the file comes through the API.
 */
export async function download(
  { site, target }: Projects,
  address: string,
  mostBytes: number,
): Promise<Uint8Array | undefined> {
  const [, folder, secret, name = ""] = UPLOAD.exec(address) ?? [];
  const pages = [target.web_url, `${site.address}/-/project/${target.id}`];
  const ownFolders = ["", ...pages, ...pages.map((page) => new URL(page).pathname)];
  const isFile = !/^\.*$/.test(decoded(name));
  if (!secret || !isFile || !ownFolders.some((own) => own === folder)) return undefined;
  const { ProjectMarkdownUploads } = apiOf(site, { mostBytes });
  const file = await ProjectMarkdownUploads.download(target.id, secret, decoded(name));
  return new Uint8Array(await file.arrayBuffer());
}

function issueOf({ iid, web_url, title, description, author, state }: IssueSchema): Issue {
  return {
    number: iid,
    url: web_url,
    title,
    body: description ?? "",
    author: author.username,
    isOpen: state === "opened",
  };
}
