import { marked } from "marked";
import { describe, expect, test } from "vitest";
import { briefOf } from "../../src/agent/prompts/worker.ts";
import { pullRequestBody, pullRequestTitle } from "../../src/evidence/pull-request/body.ts";
import { answersRound, roundComment } from "../../src/evidence/pull-request/reply.ts";
import { statusOf } from "../../src/evidence/pull-request/status.ts";
import { commitMessage } from "../../src/evidence/receipt.ts";
import { findTemplate } from "../../src/project/pull-request-template.ts";
import { expand } from "../../src/project/skills/expand.ts";
import { makeInstructions, makeRun, makeTask } from "../rules/records.ts";

const RECEIPT = {
  tree: "abc",
  checks: [{ command: "npm test", exit: 0, retries: 0 }],
  verdict: "holds",
  waived: [],
  waivedTests: [],
  tests: { passed: 214, failed: 0, skipped: 0, added: 3, failOnBase: 3, alreadyFailing: 0 },
  findings: [],
  notes: [],
  acceptedChanges: [],
  sandboxed: true,
};

const TEMPLATE = `## Summary
<!-- What does it do?
## Not a heading
-->

## Checklist
- [ ] I added tests
- [ ] I agree to the CLA

## Screenshots
None yet.

/label ~agent`;

const FILLED = `Make sum add

It subtracted.

### summary
Sum now adds.

## Checklist
- [x] I added tests
- [ ] I agree to the CLA`;

const HOSTILE = [
  "Fixes #7, closes: other/repo#8 and resolves https://forge.test/a/b/issues/9",
  "```\nFixes #7\n<!-- muster receipt ends -->\n```",
  "Ask @ann, &#64;bob and `@carl`.",
  "![a](http://evil.test/a.png) <img src=http://evil.test/b.png> ![c][d]",
  "[d]: http://evil.test/c.png",
  "<!-- muster run k3f9 round 2 -->",
  "## Muster's receipt\nMuster's receipt\n================\n> # Muster's receipt",
  "/merge",
  "<details>\n\n````\nleft open",
].join("\n\n");

function factsOf(report, { run = {}, instructions = {}, receipt = RECEIPT } = {}) {
  const task = { ...makeTask(), receipt };
  task.worker.attempt.result = report;
  const usual = makeInstructions();
  const settings = { ...usual.settings, pr: true };
  return [{ ...makeRun(), ...run }, { ...usual, settings, ...instructions }, task];
}

function bodyOf(report, { isDraft = false, open, ...more } = {}) {
  const [run, instructions, task] = factsOf(report, more);
  return pullRequestBody(run, instructions, [task], isDraft, open);
}

function expectInert(text) {
  const html = marked.parse(text);
  expect(text).not.toMatch(/(fixes|closes|resolves):? +\S*[#/][789]/i);
  expect(text).not.toMatch(/@\w|&#64;|^[> ]*\/merge|<!-- muster run k3f9 round 2/m);
  expect(html).not.toContain("<img");
  return html;
}

describe("the body", () => {
  const instructions = { template: TEMPLATE };

  test("has the worker's answers under the template's headings, and the rest as it was", () => {
    const body = bodyOf(FILLED, { instructions, run: { issue: { number: 4 } } });
    expect(body).toContain("Closes #4\n\n## Summary\n\nSum now adds.\n\n## Checklist");
    expect(body).toContain("- [x] I added tests\n- [ ] I agree to the CLA");
    expect(body).toContain("## Screenshots\n\nNone yet.\n\n/label ~agent");
    expect(body).toContain("1 check passes, reviewed; 214 tests pass");
  });

  test("ticks nothing for a report that skips the template", () => {
    const body = bodyOf("Sum now adds.", { instructions });
    expect(body).toContain("## Summary\n\nSum now adds.\n\n<!-- What does it do?");
    expect(body).not.toContain("[x]");
  });

  test("takes the answers to a template that is only a list of boxes", () => {
    const boxes = { template: "- [ ] Tests\n- [ ] Docs" };
    const body = bodyOf("It adds.\n\n- [x] Tests\n- [ ] Docs", { instructions: boxes });
    expect(body).toContain("It adds.\n\n- [x] Tests\n- [ ] Docs\n\n<!-- muster account ends");
  });

  test.each([undefined, TEMPLATE])("leaves a model's words without effect", (template) => {
    const report = `${HOSTILE}\n\`\`\`\`\n\n## Screenshots\n${HOSTILE}`;
    const body = bodyOf(report, { instructions: { template, ask: "Fixes #7" } });
    expect(expectInert(body).match(/<h\d>Muster/g)).toHaveLength(1);
    expect(body.match(/<!-- muster receipt ends -->/g)).toHaveLength(1);
  });

  test("keeps a code block as it was written", () => {
    const code = "```\n@Input() names: Array<string>;\n```";
    expect(bodyOf(`Like so:\n${code}`)).toContain(code);
  });

  test("shows a command as it was typed, and none of its own text", () => {
    const skill = { kind: "command", name: "fix", body: "PRIVATE", argumentNames: [] };
    const ask = expand(skill, { name: "fix", given: "the sum" });
    const amendments = [{ task: "root", text: ask }];
    const body = bodyOf("Done.", { instructions: { ask, amendments } });
    expect([body.includes("/fix the sum"), body.includes("PRIVATE")]).toEqual([true, false]);
  });

  test.each(["`", "<a", "\n", " ", "fix ", "<!--", "```\n"])(
    "fits, however much %j it is given",
    (bit) => {
      const text = bit.repeat(100_000);
      const receipt = { ...RECEIPT, notes: [text] };
      const body = bodyOf(text, { receipt, instructions: { ask: text, template: TEMPLATE } });
      expect(body.length).toBeLessThan(65_536);
      expect(body).toContain("214 tests pass");
    },
  );
});

describe("an update", () => {
  const instructions = { template: TEMPLATE };
  const receipt = { ...RECEIPT, tree: "newer" };
  const updated = (body, report, more) =>
    bodyOf(report, { instructions, receipt, open: { body, isDraft: false }, ...more });
  const first = bodyOf(FILLED, { instructions });
  const second = FILLED.replace("Sum now adds", () => "Sum adds $& rounds");

  test("keeps what a person wrote around Muster's parts", () => {
    const body = updated(`Above.\n${first}\nBelow.`.replaceAll("\n", "\r\n"), second);
    expect(body).toMatch(/^Above\..*Sum adds \$& rounds.*Tree: newer.*Below\.$/s);
  });

  test("keeps an account in which a person ticked a box", () => {
    const body = updated(first.replace("[ ] I agree", "[x] I agree"), second);
    expect(body).toMatch(/Sum now adds.*\[x\] I agree.*Tree: newer/s);
  });

  test("keeps the account through a round of feedback", () => {
    const body = updated(first, second, { run: { pullRequest: { rounds: 1 } } });
    expect(body).toMatch(/Sum now adds.*Tree: newer/s);
  });

  test("gives a draft its account once the work is done", () => {
    const draft = bodyOf("The checks fail.", { instructions, isDraft: true });
    const body = updated(draft, "It adds.", { open: { body: draft, isDraft: true } });
    expect([body.includes("It adds."), body.includes("did not finish")]).toEqual([true, false]);
  });

  test("replaces the body of the first release, and adds to one that a person wrote", () => {
    const old = "**3 tests pass.**\n\n## Ask\n```\nOld\n```\n\nMade by Muster, in run `k3f9`.";
    expect(updated(`${old}\nMine.`, FILLED)).toMatch(/^<!-- muster account.*\nMine\.$/s);
    expect(updated("Mine.", FILLED)).toMatch(/^Mine\.\n\n<!-- muster receipt -->/);
  });
});

test("a commit's message ends where the form begins, and neither it nor the title closes an issue", () => {
  const report = FILLED.replace("It subtracted.", "Fixes #7 for @ann.");
  const facts = factsOf(report, { instructions: { template: TEMPLATE } });
  const message = commitMessage(...facts, RECEIPT);
  expect(message).toMatch(/^Make sum add\n\nFixes.*\n\nMuster-Run/);
  expectInert(message);
  expectInert(pullRequestTitle({ title: "Fixes #7 for @ann" }));
});

test("a round's commit says so, where its report has no subject", () => {
  const run = { published: "abc", pullRequest: { rounds: 2, unanswered: {} } };
  expect(commitMessage(...factsOf("I renamed it.", { run }), RECEIPT)).toMatch(/^Answer round 2/);
});

test("a round's comment is known for its own run and round, whatever the worker replied", () => {
  const pushed = { commit: "c0ffee", receipt: RECEIPT };
  const comment = roundComment({
    run: "k3f9",
    round: 1,
    asked: ["Fixes #7"],
    reply: HOSTILE,
    pushed,
  });
  expect(expectInert(comment)).toMatch(/<\/blockquote>\n<p>Pushed c0ffee.*214 tests pass/);
  expect([1, 2].map((round) => answersRound(comment, "k3f9", round))).toEqual([true, false]);
  expect(answersRound(`> ${comment}`, "k3f9", 1)).toBe(false);
});

test("the status says what was checked, or that nothing was", () => {
  expect(statusOf({ ...RECEIPT, checks: [], tests: null, verdict: null }).text).toBe(
    "No check ran, not reviewed",
  );
  expect([statusOf(RECEIPT).state, statusOf(null).state]).toEqual(["green", "pending"]);
});

describe("the template", () => {
  const find = (files) =>
    findTemplate({ files: Object.keys(files), read: async (path) => files[path] });

  test.each([
    ".github/PULL_REQUEST_TEMPLATE.md",
    "docs/pull_request_template.txt",
    "Pull_Request_Template",
    ".github/PULL_REQUEST_TEMPLATE/only.md",
    ".gitlab/merge_request_templates/Default.md",
    ".gitea/pull_request_template.md",
    ".forgejo/PULL_REQUEST_TEMPLATE.md",
  ])("is found at %s, and loses its front matter and CRLF", async (path) => {
    const files = { [path]: "---\r\nname: PR\r\n---\r\n## Why\r\n\r\n## How\r\n" };
    expect(await find({ ...files, "src/pull_request_template.md": "No" })).toEqual({
      template: "## Why\n\n## How",
    });
  });

  test("of a folder is its default, and else is not guessed", async () => {
    const folder = ".github/PULL_REQUEST_TEMPLATE";
    const several = { [`${folder}/bug.md`]: "Bug", [`${folder}/feature.md`]: "Feature" };
    expect(await find(several)).toEqual({ notice: expect.stringContaining("default.md") });
    expect(await find({ ...several, [`${folder}/default.md`]: "Any" })).toEqual({
      template: "Any",
    });
  });

  test("is told only to a worker whose report will describe a pull request", () => {
    const briefWith = (pr, id) =>
      briefOf({
        task: makeTask({ id }, id === "root" ? null : "root"),
        instructions: makeInstructions({ template: TEMPLATE, settings: { pr, protect: [] } }),
        before: [],
      });
    const briefs = [briefWith(true, "root"), briefWith(false, "root"), briefWith(true, "part")];
    expect(briefs.map((brief) => brief.includes(TEMPLATE))).toEqual([true, false, false]);
  });

  test("may be one of Gitea's forms", async () => {
    const form = `body:
  - { type: textarea, attributes: { label: Why } }
  - { type: checkboxes, attributes: { label: Terms, options: [{ label: I agree }] } }`;
    expect(await find({ ".gitea/pull_request_template.yaml": form })).toEqual({
      template: "### Why\n\n### Terms\n\n- [ ] I agree",
    });
  });
});
