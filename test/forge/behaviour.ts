// What every forge's client must do. Each forge's own test file runs this with its `Scene`.
import { expect, test, vi } from "vitest";
import type { Scene } from "./harness.ts";

const ODD = "a&b=c #1 ?x %2F +\"q\" 'r' $(id) <b> é 日本";
const ODD_BRANCH = "muster/a&b=c#1%2F+é";
const PNG = new Uint8Array([0x89, 0x50, 0x4e, 0x47, 0x0d, 0x0a, 0x1a, 0x0a, 0, 0xff]);

const proposalOf = (more = {}) => ({
  branch: "muster/one",
  base: undefined,
  title: "Add a greeting",
  body: "It greets.",
  isDraft: false,
  ...more,
});

/** A forge works some things out in the background. */
const soon = (look) => expect.poll(look, { timeout: 40_000, interval: 100 });
const upTo = (count) => Array.from({ length: count }, (_, index) => `${index + 1}`);
const texts = (remarks) => remarks.map(({ text }) => text);
const verdicts = (remarks) =>
  remarks.filter(({ verdict }) => verdict).map(({ author, verdict }) => [author, verdict]);

/** `pageSize` is the most items that this forge gives at once. */
export function behavesAsForge(newScene: () => Promise<Scene>, { pageSize = 100 } = {}) {
  async function withPullRequest(more = {}) {
    const scene = await newScene();
    const proposal = proposalOf(more);
    const head = await scene.commit(proposal.branch, "hello.txt", "one\ntwo\nthree\n");
    const open = await scene.forge.openPullRequest(proposal);
    /** Asks again while the forge refuses, as it does until it has checked the pull request. */
    const merged = (commit = head) =>
      soon(() => scene.forge.merge(open.number, commit)).toEqual({ outcome: "merged" });
    return { ...scene, proposal, head, open, number: open.number, merged };
  }

  test("the login has a name, and only those who may write are said to", async () => {
    const { forge, forgeAs } = await newScene();
    expect(await forge.requireLogin()).toBe("owner");
    for (const asker of [forge, await forgeAs("colleague")]) {
      const users = ["owner", "colleague", "stranger", "no-such-user", "../owner"];
      const answers = await Promise.all(users.map((user) => asker.mayWrite(user)));
      expect(answers).toEqual([true, true, false, false, false]);
    }
  });

  test("a refused token is trouble with the login", async () => {
    const { forgeAs } = await newScene();
    for (const method of ["requireLogin", "readIssue", "readPullRequest"]) {
      const asking = forgeAs("nobody").then((forge) => forge[method](1));
      await expect(asking).rejects.toMatchObject({ trouble: "auth" });
    }
  });

  test("an issue is read with its odd text and its comments, and a missing one is refused", async () => {
    const { forge, openIssue, closeIssue, commentOnIssue } = await newScene();
    const number = await openIssue("stranger", { title: ODD, body: `${ODD}\n\nMore.` });
    await commentOnIssue("colleague", number, ODD);
    expect(await forge.readIssue(number)).toEqual({
      number,
      url: expect.stringMatching(new RegExp(`^http.*/${number}$`)),
      title: ODD,
      body: `${ODD}\n\nMore.`,
      author: "stranger",
      isOpen: true,
    });
    await closeIssue(number);
    expect((await forge.readIssue(number)).isOpen).toBe(false);
    expect(await forge.remarksOnIssue(number)).toEqual([
      { id: expect.any(String), author: "colleague", isBot: false, text: ODD },
    ]);
    await expect(forge.readIssue(9999)).rejects.toMatchObject({ trouble: "refused" });
  });

  test("a label gives the open issues that have it, whatever its name", async () => {
    const { forge, openIssue, closeIssue } = await withPullRequest();
    const open = (...labels) => openIssue("owner", { title: "An issue", body: "", labels });
    const [plain, odd, both] = [await open("agent"), await open(ODD), await open("agent", ODD)];
    await open();
    await closeIssue(await open("agent"));
    const numbers = async (label) =>
      (await forge.issuesLabelled(label)).map(({ number }) => number);
    expect(await numbers("agent")).toEqual([plain, both]);
    expect(await numbers(ODD)).toEqual([odd, both]);
    expect(await numbers("unknown")).toEqual([]);
    expect(await numbers("agent,unknown")).toEqual([]);
  });

  test("lists are whole and oldest first past one page, and when they grow past it", async () => {
    const scene = await withPullRequest();
    const { forge, number, head } = scene;
    const names = upTo(pageSize + 1);
    const lists = async () => [
      (await forge.issuesLabelled("many")).map(({ title }) => title),
      texts(await forge.remarksOnPullRequest(number)),
      (await forge.ciOf(head)).map(({ name }) => name),
    ];
    for (const name of names) {
      if (name === names.at(-1)) expect(await lists()).toEqual(Array(3).fill(upTo(pageSize)));
      await scene.openIssue("owner", { title: name, body: "", labels: ["many"] });
      await scene.commentOnPullRequest("colleague", number, name);
      await scene.report(head, name, "green");
    }
    expect(await lists()).toEqual([names, names, names]);
  });

  test("an upload is fetched within its limit, and no other address is asked", async () => {
    const { forge, openIssue, upload } = await newScene();
    const address = await upload(await openIssue("owner", { title: "See", body: "" }), PNG);
    expect([...(await forge.download(address, 100))]).toEqual([...PNG]);
    await expect(forge.download(address, 5)).rejects.toMatchObject({ trouble: "refused" });
    const elsewhere = `https://example.invalid${new URL(address, "http://forge").pathname}`;
    for (const other of [elsewhere, "file:///a.png", "not an address"])
      expect(await forge.download(other, 100)).toBeUndefined();
  });

  test("a pull request with odd text is opened once, found by its branch and updated", async () => {
    const odd = { branch: ODD_BRANCH, title: ODD, body: ODD };
    const { forge, open, head, number, proposal, titleOf } = await withPullRequest(odd);
    const expected = { number, url: open.url, state: "open", isDraft: false, body: ODD, head };
    expect(await forge.readPullRequest(number)).toEqual({
      ...expected,
      base: "main",
      hasConflict: false,
    });
    expect(await forge.findPullRequest(ODD_BRANCH)).toMatchObject(expected);
    expect(await forge.findPullRequest("muster/a")).toBeUndefined();
    await expect(forge.openPullRequest(proposal)).rejects.toMatchObject({ trouble: "refused" });

    await forge.updatePullRequest(open, { ...proposal, title: "Another", body: "New." });
    expect([(await forge.readPullRequest(number)).body, await titleOf(number)]).toEqual([
      "New.",
      ODD,
    ]);
  });

  test("a pull request leads to the base that it is given", async () => {
    const { forge, commit } = await newScene();
    await commit("release/1", "release.txt", "1\n");
    await commit("muster/one", "hello.txt", "one\n");
    const { number } = await forge.openPullRequest(proposalOf({ base: "release/1" }));
    expect(await forge.findPullRequest("muster/one")).toMatchObject({ number, base: "release/1" });
  });

  test("a draft is not merged, and becomes ready and a draft again under one title", async () => {
    const { forge, number, head, proposal, titleOf } = await withPullRequest({ isDraft: true });
    expect(await forge.merge(number, head)).toMatchObject({ outcome: "refused" });
    for (const isDraft of [false, true]) {
      const before = await forge.readPullRequest(number);
      expect(before).toMatchObject({ isDraft: !isDraft, hasConflict: false });
      await forge.updatePullRequest(before, { ...proposal, isDraft });
      expect(await titleOf(number)).toBe(proposal.title);
    }
    expect((await forge.readPullRequest(number)).isDraft).toBe(true);
  });

  test("a closed pull request is found until a newer one follows it", async () => {
    const { forge, number, proposal, closePullRequest } = await withPullRequest();
    await closePullRequest(number);
    expect(await forge.findPullRequest(proposal.branch)).toMatchObject({ number, state: "closed" });
    const next = await forge.openPullRequest(proposal);
    expect(await forge.findPullRequest(proposal.branch)).toMatchObject({ number: next.number });
  });

  test("a fork's pull request leads upstream, apart from one of a branch of the same name", async () => {
    const { forge, number, proposal, fork } = await withPullRequest({ branch: "muster/own" });
    const theirs = await fork();
    expect(await theirs.forge.requireLogin()).toBe("stranger");
    expect(await theirs.forge.findPullRequest(proposal.branch)).toBeUndefined();
    const head = await theirs.commit(proposal.branch, "fork.txt", "fork\n");
    const opened = await theirs.forge.openPullRequest(proposal);
    expect(await forge.readPullRequest(opened.number)).toMatchObject({ head, base: "main" });
    expect((await theirs.forge.findPullRequest(proposal.branch)).number).toBe(opened.number);
    expect((await forge.findPullRequest(proposal.branch)).number).toBe(number);
  });

  test("a base that moves is a conflict only if it does conflict", async () => {
    const { forge, number, commit } = await withPullRequest();
    const hasConflict = async () => (await forge.readPullRequest(number)).hasConflict;
    await commit("main", "other.txt", "other\n");
    expect(await hasConflict()).toBe(false);
    await commit("main", "hello.txt", "something else\n");
    await soon(hasConflict).toBe(true);
  });

  test("comments and reviews have their authors, lines and lasting ids, and unsent ones are left out", async () => {
    const { forge, forgeAs, number, review, commentOnPullRequest } = await withPullRequest();
    await forge.comment(number, `${ODD}\n\n<!-- muster -->`);
    await commentOnPullRequest("stranger", number, "Nice.");
    const onLine = (line, text) => [{ path: "hello.txt", line, text }];
    await review("colleague", number, {
      verdict: "comment",
      text: "Hm.",
      comments: onLine(2, "Why?"),
    });
    await review("colleague", number, {
      verdict: "pending",
      text: "Unsent.",
      comments: onLine(3, "Unsent."),
    });

    const remarks = await forge.remarksOnPullRequest(number);
    const byText = (one, other) => (one.text < other.text ? -1 : 1);
    const person = { id: expect.any(String), isBot: false };
    expect(remarks.toSorted(byText)).toEqual([
      { ...person, author: "colleague", text: "Hm." },
      { ...person, author: "stranger", text: "Nice." },
      { ...person, author: "colleague", text: "Why?", place: { path: "hello.txt", line: 2 } },
      { ...person, author: "owner", text: `${ODD}\n\n<!-- muster -->` },
    ]);
    expect(new Set(remarks.map(({ id }) => id)).size).toBe(4);
    expect(await (await forgeAs("colleague")).remarksOnPullRequest(number)).toEqual(remarks);
  });

  test("a review's verdict counts until it is dismissed", async () => {
    const { forge, number, review, dismiss } = await withPullRequest();
    const remarks = () => forge.remarksOnPullRequest(number);
    await review("colleague", number, { verdict: "changes-requested", text: "Needs docs." });
    expect(verdicts(await remarks())).toEqual([["colleague", "changes-requested"]]);
    await dismiss("colleague", number);
    expect(verdicts(await remarks())).toEqual([]);
    expect(texts(await remarks())).toContain("Needs docs.");
    await review("colleague", number, { verdict: "approved", text: "" });
    expect(verdicts(await remarks())).toEqual([["colleague", "approved"]]);
  });

  test("CI gives the newest result of each name, and a re-run or another commit has another id", async () => {
    const { forge, head, report, commit, proposal } = await withPullRequest();
    expect(await forge.ciOf(head)).toEqual([]);
    await report(head, ODD, "red");
    const [first] = await forge.ciOf(head);
    expect(first).toMatchObject({ name: ODD, state: "red" });
    expect(await forge.ciOf(head)).toEqual([first]);
    expect(typeof ((await forge.logOf(first)) ?? "")).toBe("string");

    await report(head, ODD, "pending");
    expect(await forge.ciOf(head)).toMatchObject([{ state: "pending" }]);
    await report(head, ODD, "red");
    const next = await commit(proposal.branch, "more.txt", "more\n");
    await report(next, ODD, "red");
    const results = [first, ...(await forge.ciOf(head)), ...(await forge.ciOf(next))];
    expect(results.map(({ state }) => state)).toEqual(["red", "red", "red"]);
    expect(new Set(results.map(({ id }) => id)).size).toBe(3);
  });

  test("Muster's own status is one result, however often it is set and however long its text", async () => {
    const { forge, head } = await withPullRequest();
    for (const state of ["pending", "pending", "red", "green", "green"]) {
      await forge.setStatus(head, { state, text: `Checked. ${"Much. ".repeat(100)}` });
      const summary = expect.stringMatching(/^Checked/);
      expect(await forge.ciOf(head)).toMatchObject([{ name: "muster", state, summary }]);
    }
  });

  test.each(["merge", "squash", "rebase"])(
    "a repository that allows only %s gets that",
    async (method) => {
      const { forge, number, proposal, allowOnly, methodUsed, merged } = await withPullRequest();
      await allowOnly(method);
      await merged();
      expect(await methodUsed(number)).toBe(method);
      expect(await forge.findPullRequest(proposal.branch)).toMatchObject({
        number,
        state: "merged",
      });
    },
  );

  test("a head that has moved is not merged", async () => {
    const { forge, number, head, proposal, commit, merged } = await withPullRequest();
    const next = await commit(proposal.branch, "more.txt", "more\n");
    await soon(async () => (await forge.readPullRequest(number)).head).toBe(next);
    expect(await forge.merge(number, head)).toEqual({ outcome: "head-moved" });
    expect((await forge.readPullRequest(number)).state).toBe("open");
    await merged(next);
  });

  test("a base that wants an approval refuses with a reason until it has one", async () => {
    const { forge, number, head, protect, review, merged } = await withPullRequest();
    await protect("approval");
    const reason = expect.stringMatching(/approv|review/i);
    await soon(() => forge.merge(number, head)).toEqual({ outcome: "refused", reason });
    await review("colleague", number, { verdict: "approved", text: "" });
    await merged();
  });

  test("a base that wants branches up to date says that one is behind", async () => {
    const { forge, number, head, protect, commit } = await withPullRequest();
    await commit("main", "other.txt", "other\n");
    await protect("up-to-date");
    await soon(() => forge.merge(number, head)).toEqual({ outcome: "behind" });
  });

  test("a rate limit is a wait of the length that the forge names", async () => {
    const { forge, number, limitRate } = await withPullRequest();
    await limitRate(2);
    const trouble = await forge.readPullRequest(number).catch((error) => error);
    expect(trouble).toMatchObject({ trouble: "away", retryAfterMs: expect.closeTo(2000, -3.4) });
    await vi.waitFor(() => forge.readPullRequest(number), { timeout: 20_000, interval: 200 });
  });
}
