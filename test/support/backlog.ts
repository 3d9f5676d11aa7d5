import { type Scripts, say, startModel, write } from "./model-server.ts";
import { makeMuster } from "./muster.ts";

export function issueIn({ brief }) {
  return Number(/issue #(\d+)/.exec(brief)?.[1]);
}

/** A worker that writes one file, named for its issue. */
export function solve(request) {
  return request.step === 0 ? write(`issue-${issueIn(request)}.txt`, "Done.\n") : say("Done.");
}

/** A checkout whose repository on this Gitea has the label `muster`, and a scripted model. */
export async function makeBacklog(gitea, scripts: Scripts = { root: solve }, files = undefined) {
  const world = makeMuster(files);
  const repository = await gitea.host(world);
  const { api } = repository;
  const label = await api("owner", "POST", "/labels", { name: "muster", color: "#336699" });
  const model = await startModel(scripts);
  const flags = [...model.flags, "--forge", "gitea", "--sandbox", "off", "--no-review"];

  /** Gives its number. */
  const openIssue = async (fields = {}, user = "owner") => {
    const issue = { title: "Add a file", body: "Any will do.", labels: [label.id], ...fields };
    return (await api(user, "POST", "/issues", issue)).number;
  };
  const all = async (path) => {
    const items = [];
    for (let page = 1; ; page++) {
      const more = await api("owner", "GET", `${path}&limit=10&page=${page}`);
      items.push(...more);
      if (more.length < 10) return items;
    }
  };
  const pulls = () => all("/pulls?state=all&sort=oldest");
  /** For each pull request, the issue that it closes, in rising order. */
  const closed = async () => (await pulls()).map(issueClosedBy).sort((a, b) => a - b);
  const backlog = ["backlog", "--label", "muster", ...flags];
  return { ...world, repository, api, model, flags, backlog, openIssue, all, pulls, closed };
}

export function issueClosedBy({ body }) {
  return Number(/Closes #(\d+)/.exec(body)?.[1]);
}
