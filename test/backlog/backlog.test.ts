import { once } from "node:events";
import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { expect, onTestFinished } from "vitest";
import { openMuster } from "../../src/index.ts";
import { issueIn, makeBacklog, solve } from "../support/backlog.ts";
import { useGitea } from "../support/gitea.ts";
import { IMAGES } from "../support/images.ts";
import { call, fail, hang, inTurn } from "../support/model-server.ts";
import { needs } from "../support/needs.ts";

const { describe, test } = needs("gitea");

const SETTINGS = { forge: "gitea", sandbox: "off", review: false };

const statusesOf = (runs) => runs.map(({ status }) => status).sort();

describe("on Gitea", () => {
  const gitea = useGitea();

  test("an issue is the ask, with its images, and only the person's own words expand", async () => {
    const files = { ".claude/commands/fix.md": "EXPANDED $ARGUMENTS" };
    const { api, openIssue, json, muster, flags, model, pulls } = await makeBacklog(
      gitea(),
      undefined,
      files,
    );
    const issue = await openIssue({ title: "/fix the header", labels: [] }, "stranger");
    const upload = async (name, bytes) => {
      const form = new FormData();
      form.set("attachment", new Blob([bytes]), name);
      return (await api("stranger", "POST", `/issues/${issue}/assets`, form)).uuid;
    };
    const body = [
      `![](/attachments/${await upload("shot.png", IMAGES["image/png"])})`,
      `![](/attachments/${await upload("cut.png", IMAGES["image/png"].subarray(0, 40))})`,
      `![](${model.url}/elsewhere.png)`,
    ].join("\n");
    await api("stranger", "PATCH", `/issues/${issue}`, { body });
    await api("colleague", "POST", `/issues/${issue}/comments`, { body: "USE-UTC" });

    const run = await json(["run", "--issue", `${issue}`, "/fix gently", "--pr", ...flags]);

    const { brief } = model.of("root")[0];
    expect(brief).toMatch(/EXPANDED gently.*```\n\/fix the header.*USE-UTC/s);
    expect(brief).toMatch(/damaged or incomplete.*\n.*elsewhere.png" is not attached/);
    expect(brief.match(/EXPANDED \w+/g)).toEqual(["EXPANDED gently"]);
    expect(run).toMatchObject({
      title: "/fix the header",
      attachments: [{ mediaType: "image/png" }],
    });
    const [pull] = await pulls();
    expect(pull.body).toContain(`Closes #${issue}`);

    await api("owner", "PATCH", `/issues/${issue}`, { state: "closed" });
    for (const [number, words] of [
      [issue, /is closed/],
      [pull.number, /pull request/],
      [99, /#99/],
    ]) {
      const { code, stderr } = await muster(["run", "--issue", `${number}`, ...flags]);
      expect([code, stderr]).toEqual([2, expect.stringMatching(words)]);
    }
  });

  test("backlogs at once, and with new stores, give each issue one run from the forge's newest commit", async () => {
    const { json, backlog, openIssue, closed, repository, write, git, root } = await makeBacklog(
      gitea(),
    );
    const issues = [await openIssue(), await openIssue(), await openIssue()];
    await openIssue({ labels: [] });
    const newest = await repository.commit("colleague", "main", "new.txt", "New.\n");
    git("switch", "-qc", "mine");
    write({ "README.md": "Not committed.\n" });
    const refs = () => git("for-each-ref", "refs/heads/m[ai]*", "refs/remotes/origin/main");
    const before = refs();
    const elsewhere = (name) => ({ env: { MUSTER_HOME: join(root, name) } });
    expect((await json([...backlog, "--dry-run"])).map(({ number }) => number)).toEqual(issues);

    const all = await Promise.all(
      [{}, {}, elsewhere("second")].map((options) => json([...backlog, "--once"], 0, options)),
    );

    expect(statusesOf(all.flat())).toEqual(["done", "done", "done"]);
    expect(await closed()).toEqual(issues);
    for (const { branch } of all.flat()) expect(git("rev-parse", `${branch}^`)).toBe(newest);
    expect(git("for-each-ref", "refs/muster/*/base").split("\n")).toHaveLength(3);
    expect(refs()).toBe(before);
    expect(await json([...backlog, "--once"], 0, elsewhere("third"))).toEqual([]);
  });

  test("a killed backlog's run goes on, and keeps its place until it waits on a person", async () => {
    const first = inTurn(hang, call("ask", { question: "Which file?" }));
    const root = (request) => (issueIn(request) === 1 ? first : solve)(request);
    const { start, json, until, backlog, openIssue, model } = await makeBacklog(gitea(), { root });
    await openIssue();
    await openIssue();
    const args = [...backlog, "--once", "--max-runs", "1"];
    const killed = start(args);
    await until("the first run is at work", () => model.requests.length > 0);
    expect(await json(args)).toEqual([]);
    await killed.kill();

    expect(await json(args)).toMatchObject([{ status: "waiting" }, { status: "done" }]);
    expect(model.requests.map(issueIn)).toEqual([1, 1, 2, 2]);
  });

  test("an issue that a merge left open is closed, as after a request that was cut off", async () => {
    const { start, json, until, backlog, openIssue, api, git } = await makeBacklog(gitea());
    const issue = await openIssue();
    await api("owner", "POST", `/statuses/${git("rev-parse", "HEAD")}`, { state: "success" });
    const args = [...backlog, "--once", "--merge", "--poll", "0.2s"];
    const killed = start(args);
    await until("it waits for CI", async () => {
      const [run] = (await json(["status"])).runs;
      return run?.pullRequest?.ci === "pending";
    });
    await killed.kill();
    await until("it is merged", () =>
      api("owner", "POST", `/pulls/${issue + 1}/merge`, { Do: "merge" }).then(
        () => true,
        () => false,
      ),
    );
    await api("owner", "PATCH", `/issues/${issue}`, { state: "open" });

    expect(await json(args)).toMatchObject([{ status: "done", pullRequest: { state: "merged" } }]);
    expect(await api("owner", "GET", `/issues/${issue}`)).toMatchObject({ state: "closed" });
  });

  test("a key that is refused uses up no more issues than there are places", async () => {
    const { json, backlog, openIssue } = await makeBacklog(gitea(), { root: [fail(401)] });
    await openIssue();
    await openIssue();
    const runs = await json([...backlog, "--once", "--max-runs", "1"]);
    expect(runs).toMatchObject([{ decisions: [{ kind: "auth" }] }]);
  });

  test("the budget for all holds across restarts, and a higher one lets the runs go on", async () => {
    const { top, env, muster, backlog, openIssue, model, closed } = await makeBacklog(gitea());
    const issues = [await openIssue(), await openIssue(), await openIssue()];
    const unpriced = await muster([...backlog, "--total-budget", "1"]);
    expect([unpriced.code, unpriced.stderr]).toEqual([2, expect.stringMatching(/--total-budget/)]);
    const priced = createOpenAICompatible({ name: "openai", baseURL: model.url })("gpt-4o");
    const spend = async (totalBudget) => {
      const library = await openMuster({ cwd: top, env, model: priced });
      const input = { label: "muster", once: true, maxRuns: 1, totalBudget, settings: SETTINGS };
      return library.backlog(input).finally(() => library.close());
    };

    // A call costs about $0.0003 at this model's prices, and each run makes two.
    expect(await spend(0.0008)).toMatchObject([
      { status: "done" },
      { status: "limited", report: expect.stringContaining("--total-budget") },
    ]);
    expect(await spend(0.0008)).toEqual([]);
    expect(model.requests).toHaveLength(3);
    expect(statusesOf(await spend(1))).toEqual(["done", "done"]);
    expect(await closed()).toEqual(issues);
  });

  test("an issue that cannot start is named, stops no other, and stays free", async () => {
    const { muster, json, backlog, openIssue, closed, git } = await makeBacklog(gitea());
    const issues = [await openIssue(), await openIssue()];
    const inTheWay = "refs/muster/issues/1/below";
    git("push", "-q", "origin", `HEAD:${inTheWay}`);

    const { code, stdout } = await muster([...backlog, "--once"]);
    expect([code, stdout]).toEqual([1, expect.stringMatching(/#1 +It could not be started/)]);
    expect(await closed()).toEqual([2]);
    git("push", "-q", "origin", `:${inTheWay}`);
    await json([...backlog, "--once"]);
    expect(await closed()).toEqual(issues);
  });

  test("a store that failed just after marking an issue knows the mark for its own", async () => {
    const { json, backlog, openIssue, closed, write, env, git } = await makeBacklog(gitea());
    await openIssue();
    // The run's folder is made between the mark and the transaction.
    const inTheWay = join(env.MUSTER_HOME, "runs");
    write({ [inTheWay]: "" });
    expect(await json([...backlog, "--once"], 1)).toEqual([]);
    expect(git("ls-remote", "origin", "refs/muster/issues/1")).not.toBe("");
    rmSync(inTheWay);

    expect(statusesOf(await json([...backlog, "--once"]))).toEqual(["done"]);
    expect(await closed()).toEqual([1]);
  });

  test("a forge that is away is waited for, before a run and before its pull request", async () => {
    const door = await doorTo(gitea().address);
    const root = (request) => {
      if (request.step === 1) door.isOpen = false;
      return solve(request);
    };
    const { top, env, until, openIssue, closed, model } = await makeBacklog(gitea(), { root });
    await openIssue();
    const muster = await openMuster({ cwd: top, env });
    onTestFinished(() => muster.close());
    const addresses = { base_url: model.url, forge_url: door.address };
    const settings = { ...SETTINGS, ...addresses, model: model.name, poll: "0.1s" };
    const news = [];
    const onNews = ({ text }) => news.push(text);
    const runs = muster.backlog({ label: "muster", once: true, settings }, { onNews });

    await until("it waits", () => news.some((text) => text.includes("asked again")));
    door.isOpen = true;
    await until("the run waits", async () => {
      const run = await muster.status().catch(() => {});
      return run?.tasks[0].activity?.includes("waiting for the forge");
    });
    door.isOpen = true;
    expect(statusesOf(await runs)).toEqual(["done"]);
    expect(await closed()).toEqual([1]);
  });
});

/** Another port for a server, which drops each request while it is not open. */
async function doorTo(address) {
  const door = { isOpen: false, address: "" };
  const server = createServer((client) => {
    const behind = connect(Number(new URL(address).port), "127.0.0.1");
    client.on("data", (bytes) => (door.isOpen ? behind.write(bytes) : client.destroy()));
    client.on("close", () => behind.destroy()).on("error", () => {});
    behind.on("error", () => client.destroy()).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  door.address = `http://127.0.0.1:${server.address().port}`;
  return door;
}
