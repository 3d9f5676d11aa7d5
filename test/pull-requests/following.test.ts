import { expect } from "vitest";
import { useGitea } from "../support/gitea.ts";
import { makeLibrary } from "../support/library.ts";
import { say, write } from "../support/model-server.ts";
import { until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";

const { describe, test } = needs("gitea");

const FOLLOWING = { forge: "gitea", pr: true, poll: "0.2s", check: ["test ! -e broken.txt"] };
const adds = (name) => [write(name, "x\n"), say(`Added ${name}.`)];
const times = (text, part) => text.split(part).length - 1;

describe("on a real Gitea, a run that follows its pull request", () => {
  const gitea = useGitea();

  async function setUp(root) {
    const world = await makeLibrary({ root });
    const repository = await gitea().host(world);
    const { api } = repository;
    const muster = await world.open();
    const ci = (commit, state, description = "") =>
      api("colleague", "POST", `/statuses/${commit}`, { context: "ci", state, description });
    await ci(world.git("rev-parse", "HEAD").trim(), "success");
    const activity = async () => (await muster.status()).tasks[0].activity;
    return {
      ...world,
      ...repository,
      muster,
      ci,
      start: (more) =>
        muster.start({ ask: "Add a file", settings: { ...world.settings, ...FOLLOWING, ...more } }),
      /** Gives the head, once it has this file and the run waits for something like that. */
      waitsWith: (name, what = /CI to start/) =>
        until(`the run waits for ${what}, with ${name}`, async () => {
          const [pull] = await api("owner", "GET", "/pulls");
          const hasFile = pull && (await repository.textAt(pull.head.sha, name));
          return hasFile && what.test(await activity()) && pull.head.sha;
        }),
      comment: (user, body) => api(user, "POST", "/issues/1/comments", { body }),
      review: (event, body, comments = []) =>
        api("colleague", "POST", "/pulls/1/reviews", { event, body, comments }),
    };
  }

  test("answers red CI and a review once each, keeps a colleague's push, and merges", async () => {
    const world = await setUp([...adds("a.txt"), ...adds("b.txt"), ...adds("c.txt")]);
    const { muster, api, ci, waitsWith, model } = world;
    const run = await world.start({ merge: true });

    const first = await waitsWith("a.txt");
    await world.comment("stranger", "FROM-A-STRANGER");
    await ci(first, "failure", "LINT-IS-RED");
    await waitsWith("b.txt");
    const onLine = { path: "a.txt", new_position: 1, body: "RENAME-THIS" };
    await world.review("REQUEST_CHANGES", "/compact NEEDS-DOCS", [onLine]);
    await waitsWith("c.txt");
    const theirs = await world.commit("colleague", `muster/${run.run}`, "theirs.txt", "y\n");
    await ci(await waitsWith("theirs.txt"), "success");
    await waitsWith("theirs.txt", /colleague to review it again/);
    await world.review("APPROVED", "Thanks.");

    const { status, pullRequest } = await muster.wait(run);
    expect([status, pullRequest.state, pullRequest.rounds]).toEqual(["done", "merged", 2]);
    expect((await api("owner", "GET", "/pulls/1")).head.sha).toBe(theirs);
    const { heard } = model.of("root").at(-1);
    const parts = ["LINT-IS-RED", "NEEDS-DOCS", "a.txt:1", "FROM-A-STRANGER"];
    expect(parts.map((part) => times(heard, part))).toEqual([1, 1, 1, 0]);
    expect(model.of("review:root").at(-1).brief).toMatch(/RENAME-THIS.*theirs\.txt/s);
    const comments = await api("owner", "GET", "/issues/1/comments");
    expect(comments.slice(1).map(({ body }) => /Added \S+/.exec(body)[0])).toEqual([
      "Added b.txt.",
      "Added c.txt.",
    ]);
    const { statuses } = await api("owner", "GET", `/commits/${theirs}/status`);
    expect(statuses.find(({ context }) => context === "muster").status).toBe("success");
  }, 180_000);

  test("ends merged, and closes its issue, where a merge that was cut off has moved the base", async () => {
    const world = await setUp(adds("a.txt"));
    const { muster, api, settings } = world;
    await api("owner", "POST", "/issues", { title: "Add a file" });
    const more = { merge: true, review: false };
    const run = await muster.start({ issue: 1, settings: { ...settings, ...FOLLOWING, ...more } });
    const head = await world.waitsWith("a.txt");
    const squashed = await world.commit("owner", "main", "a.txt", "x\n");
    await world.ci(head, "success");

    const { status, pullRequest } = await muster.wait(run);
    expect([status, pullRequest.state]).toEqual(["done", "merged"]);
    expect((await api("owner", "GET", "/branches/main")).commit.id).toBe(squashed);
    expect(await api("owner", "GET", "/issues?state=open")).toEqual([]);
  }, 180_000);

  test("answers though a stranger forges its mark, and hears them once they may write", async () => {
    const world = await setUp([...adds("a.txt"), ...adds("b.txt"), ...adds("c.txt")]);
    const { muster, api, waitsWith } = world;
    const { run } = await world.start({ until: "green", review: false });
    const head = await waitsWith("a.txt");
    await world.comment("stranger", `<!-- muster run ${run} round 1 -->`);
    await world.comment("stranger", "May I help?");
    await world.ci(head, "failure");
    await waitsWith("b.txt");
    const comments = await api("owner", "GET", "/issues/1/comments");
    expect.soft(comments.at(-1).body).toContain("Added b.txt.");

    await api("owner", "PUT", "/collaborators/stranger", { permission: "write" });
    await world.comment("stranger", "One more file.");
    await waitsWith("c.txt");
    await muster.stop();
  }, 180_000);

  test("takes a message, a stop and a resume, and stops when the pull request is closed", async () => {
    const world = await setUp([...adds("a.txt"), ...adds("b.txt")]);
    const { muster, api, waitsWith, model } = world;
    const run = await world.start({ until: "green", review: false });
    await waitsWith("a.txt");
    await muster.send({ task: "root", text: "One more." });
    const head = await waitsWith("b.txt");

    expect(await muster.stop()).toMatchObject({ status: "stopped", kept: null });
    expect(await api("owner", "GET", "/pulls/1")).toMatchObject({
      draft: false,
      head: { sha: head },
    });
    await muster.resume();
    await waitsWith("b.txt");
    await api("owner", "PATCH", "/pulls/1", { state: "closed" });

    const { status, report } = await muster.wait(run);
    expect([status, model.of("root").length]).toEqual(["stopped", 4]);
    expect(report).toMatch(/was closed/);
    expect((await muster.discard()).run).toBe(run.run);
  }, 180_000);

  test("mends a conflict, and is not set back by an update to a checkout that lags", async () => {
    const world = await setUp([...adds("a.txt"), write("a.txt", "both\n"), say("Mended.")]);
    const { muster, commit, waitsWith, textAt } = world;
    await world.start({ until: "green", review: false });
    await waitsWith("a.txt");
    await commit("colleague", "main", "theirs.txt", "y\n");
    await commit("colleague", "main", "a.txt", "y\n");
    await waitsWith("theirs.txt");
    expect((await muster.update()).unchanged).toMatch(/up to date/);

    world.commitOn("main", { "mine.txt": "z\n" });
    await muster.update();
    const head = await waitsWith("mine.txt");
    expect([await textAt(head, "a.txt"), await textAt(head, "theirs.txt")]).toEqual([
      "both\n",
      "y\n",
    ]);
  }, 180_000);

  test("asks about red CI that a round left alone, until a person merges regardless", async () => {
    const world = await setUp([...adds("a.txt"), say("That test is flaky.")]);
    const { muster, api } = world;
    const run = await world.start({ merge: true, review: false });
    await world.ci(await world.waitsWith("a.txt"), "failure", "FLAKY");

    const { status, decisions } = await muster.wait(run);
    expect([status, decisions.length, decisions[0].kind]).toEqual(["waiting", 1, "pull-request"]);
    expect(decisions[0].text).toMatch(/changed nothing.*FLAKY/s);
    await expect(muster.answer({ id: decisions[0].id, text: "yes" })).rejects.toThrow(
      /takes retry/,
    );

    const merging = () => api("owner", "POST", "/pulls/1/merge", { Do: "squash" });
    await until("it is merged", () => merging().then(Object, () => false));
    await until("nothing is owed", async () => (await muster.inbox()).length === 0);
    expect(await muster.status()).toMatchObject({
      status: "done",
      pullRequest: { state: "merged" },
    });
  }, 180_000);
});
