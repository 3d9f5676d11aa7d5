// Holds what really passes between Muster and the stand-in to the types that Gitbeaker publishes.
import { spawnSync } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { ROUTES } from "../../support/gitlab/routes.ts";
import { proposal, withRequest } from "../../support/gitlab/scene.ts";
import { tempFolder } from "../../support/temp.ts";

/** The stand-in leaves out fields that Muster does not read, and any field may be null. */
const PREAMBLE = `
type Known<T> = { [K in keyof T as string extends K ? never : K]: T[K] };
type Reply<T> = T extends (infer Item)[] ? Reply<Item>[]
  : T extends object ? { [K in keyof Known<T>]?: Reply<Known<T>[K]> | null } : T;
type Name<T> = T extends object ? keyof Known<T> : never;
type Paging = { perPage: number; page: number };
`;

/** GitLab has these, which Gitbeaker lacks or types otherwise. Its own Go client has them all. */
const BEYOND_GITBEAKER = [
  "merge_pipelines_enabled",
  "merge_trains_enabled",
  "forked_from_project",
  "mr_default_target_self",
  "internal",
  "new_line",
];

test("each route's parameters and replies fit Gitbeaker's types", async () => {
  const exchanges = await useEveryRoute();
  expect(new Set(exchanges.map(({ route }) => route))).toEqual(new Set(Object.keys(ROUTES)));
  expect(faultsIn(exchanges)).toEqual([]);
});

test("a wrong name or value does not fit them", () => {
  const route = "GET /projects/:project/merge_requests";
  const faults = faultsIn([
    { route, given: { branch: "main" }, reply: [] },
    { route, given: {}, reply: [{ has_conflict: true }] },
    { route, given: {}, reply: [{ iid: "1" }] },
    { route, given: {}, reply: [{ merge_status: "fine" }] },
  ]);
  expect(faults).toHaveLength(4);
});

async function useEveryRoute() {
  const scene = await withRequest();
  const { server, project, forge, open, head, request } = scene;
  Object.assign(project.settings, { merge_pipelines_enabled: true, merge_trains_enabled: true });
  await forge.requireLogin();
  await forge.mayWrite("colleague");
  await scene.openIssue("stranger", { title: "Bug", body: "Broken", labels: ["agent"] });
  await scene.commentOnIssue("colleague", 1, "Indeed");
  await Promise.all([forge.readIssue(1), forge.issuesLabelled("agent"), forge.remarksOnIssue(1)]);
  await forge.download(await scene.upload(1, Buffer.from("picture")), 100);

  await forge.findPullRequest("branch");
  await forge.updatePullRequest(open, { ...proposal, isDraft: true });
  await forge.updatePullRequest(open, proposal);
  await forge.comment(1, "Done");
  const comments = [{ path: "a.txt", line: 1, text: "Here" }];
  await scene.review("colleague", 1, { verdict: "changes-requested", text: "No", comments });
  await scene.review("owner", 1, { verdict: "approved", text: "" });
  await forge.remarksOnPullRequest(1);

  const pipeline = request.addPipeline("merge");
  const child = project.addPipeline(pipeline.sha, {
    source: "parent_pipeline",
    yaml_errors: "Bad",
  });
  project.addJob(pipeline, "test", "failed", { failure_reason: "script_failure" });
  project.addJob(pipeline, "child", "failed", { kind: "bridge", child });
  await forge.setStatus(head, { state: "green", text: "Checked" });
  await Promise.all((await forge.ciOf(head)).map(forge.logOf));
  await forge.merge(1, head);
  await forge.merge(1, head);
  Object.assign(project.settings, { merge_trains_enabled: false, squash_option: "always" });
  await forge.merge(1, head);
  await (await scene.fork()).forge.requireLogin();
  return server.exchanges;
}

/** Writes each exchange as typed constants, and gives what the compiler says of them. */
function faultsIn(exchanges) {
  const folder = tempFolder();
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  const source = [PREAMBLE, ...exchanges.flatMap(constantsOf)].join("\n");
  writeFileSync(join(folder, "exchanges.mts"), source);
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  const tsc = [resolve("node_modules/typescript/bin/tsc"), ...flags, "exchanges.mts"];
  const { stdout, stderr } = spawnSync(process.execPath, tsc, { cwd: folder, encoding: "utf8" });
  return `${stdout}${stderr}`.match(/^\S.*/gm) ?? [];
}

function constantsOf({ route, given, reply }, index) {
  const { takes = "Paging", gives } = ROUTES[route];
  const published = (type) =>
    type.replace(/\b(\w+(Schema|Options)|MergeTrains|Commits)\b/g, 'import("@gitbeaker/core").$1');
  const names = Object.keys(given).map((name) =>
    name.replace(/_(.)/g, (_, next) => next.toUpperCase()),
  );
  const known = (name, value) => (BEYOND_GITBEAKER.includes(name) ? undefined : value);
  return [
    `const given${index}: Name<${published(takes)} | Paging>[] = ${JSON.stringify(names)};`,
    gives && reply
      ? `const reply${index}: Reply<${published(gives)}> = ${JSON.stringify(reply, known)};`
      : "",
  ];
}
