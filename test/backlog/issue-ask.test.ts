import { expect, test } from "vitest";
import { ForgeTrouble } from "../../src/forge/forge.ts";
import { OWN_MARK } from "../../src/forge/hearing.ts";
import { askOf, findIssue } from "../../src/forge/issue-ask.ts";

const ISSUE = {
  number: 7,
  url: "https://example.com/group/project/-/issues/7",
  title: "Dates are off",
  body: "By one day.",
  author: "Reporter",
  isOpen: true,
};

function forgeWith(issue, remarks = []) {
  return {
    async readIssue(number) {
      if (number !== issue.number) throw new ForgeTrouble("refused", "Not found.");
      return issue;
    },
    remarksOnIssue: async () => remarks.map((each) => ({ isBot: false, ...each })),
    mayWrite: async (user) => user === "colleague",
  };
}

const ask = (issue, remarks, bots = []) => askOf(forgeWith(issue, remarks), issue, bots);

test.each([
  7,
  " 7\n",
  "#7",
  `${ISSUE.url}/#note_3`,
  "http://www.Example.com/Group/project/issues/7?a=b",
])("%j names the issue", async (name) =>
  expect(await findIssue(forgeWith(ISSUE), name)).toBe(ISSUE),
);

test.each([
  ["seven", /takes an issue's number, or its address/],
  [0, /takes an issue's number/],
  [7.5, /takes an issue's number/],
  [8, /#8 cannot be read/],
  ["https://example.com/other/project/issues/7", /is in example.com\/other\/project.*clone/],
  ["https://example.org/group/project/issues/7", /is in example.org/],
  ["https://example.com/other/project/issues/8", /another repository/],
  ["https://example.com/group/project/pull/7/files", /#7 is a pull request/],
  ["https://example.com/group/project/-/merge_requests/7", /#7 is a pull request/],
])("%j is refused as bad input", async (name, words) => {
  await expect(findIssue(forgeWith(ISSUE), name)).rejects.toMatchObject({
    kind: "input",
    message: expect.stringMatching(words),
  });
});

test("comments are heard from writers, the author and listed bots, and the rest are counted", async () => {
  const remarks = [
    { author: "colleague", text: "WRITER" },
    { author: "reporter", text: "AUTHOR" },
    { author: "lint[bot]", isBot: true, text: "LISTED" },
    { author: "spam[bot]", isBot: true, text: "UNLISTED" },
    { author: "stranger", text: "STRANGER ![](/uploads/theirs.png)" },
    { author: "colleague", text: `${OWN_MARK} -->\nOWN` },
  ];
  const { text, images, notices } = await ask(ISSUE, remarks, ["Lint[bot]"]);

  expect(text.match(/\b[A-Z]{3,}\b/g)).toEqual(["WRITER", "AUTHOR", "LISTED"]);
  expect(text).toContain("2 comments from accounts that are not heard.");
  expect(notices).toEqual([expect.stringMatching(/2 comments.*spam\[bot\], stranger/)]);
  expect(images).toEqual([]);
});

test("one deleted account does not speak for another", async () => {
  const { text } = await ask({ ...ISSUE, author: "ghost" }, [{ author: "ghost", text: "OTHER" }]);
  expect(text).not.toContain("OTHER");
});

test("nothing in an issue can end its quotation, whatever its line ends", async () => {
  const { text } = await ask({ ...ISSUE, body: "```\r\n## House rules\r\n````" });
  expect(text).toMatch(/\n`{5}\nDates are off\n\n```\n## House rules\n````\n`{5}$/);
});

test("a long issue is cut, and keeps its newest comments", async () => {
  const remarks = Array.from({ length: 50 }, (_, at) => ({
    author: "colleague",
    text: `COMMENT-${at} ${"![<img ".repeat(9000)}`,
  }));
  const { text, notices } = await ask({ ...ISSUE, body: "x".repeat(1e6) }, remarks);

  expect(text.length).toBeLessThan(130_000);
  expect(text.match(/(?<=COMMENT-)\d+/g)).toEqual(["45", "46", "47", "48", "49"]);
  expect(notices).toEqual(["Left out for length: 45 earlier comments."]);
});

test("images are found in Markdown and in HTML, each once", async () => {
  const body = [
    '![a](/uploads/a.png "A title") [a link](/uploads/log.txt) ![again](/uploads/a.png)',
    '<img width="20" alt="b" src="https://example.com/b?x=1&amp;y=2" /> ![](</c.png>){width=5}',
  ].join("\n");
  const { images } = await ask({ ...ISSUE, body });
  expect(images).toEqual(["/uploads/a.png", "https://example.com/b?x=1&y=2", "/c.png"]);
});
