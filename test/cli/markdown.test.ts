import { expect, test } from "vitest";
import { renderMarkdown } from "../../src/cli/render/markdown.ts";
import { styleOf } from "../../src/cli/terminal/style.ts";
import { widthOf } from "../../src/cli/terminal/wrap.ts";

const page = (columns = 40) => ({ style: styleOf(false), columns, isTerminal: true });
const shown = (text: string, columns?: number) => renderMarkdown(text, page(columns));

test("headings, lists, quotes and links are laid out to the width", () => {
  const text = `## How it **works**
1. The first step reads [the file](https://a.test/f) and then goes on.
   - [x] nested
2. Second

> Quoted words that are too long for one line of it.`;
  expect(shown(text)).toEqual([
    "## How it works",
    "",
    "1. The first step reads the file",
    "   (https://a.test/f) and then goes on.",
    "   - [x] nested",
    "2. Second",
    "",
    "│ Quoted words that are too long for one",
    "│ line of it.",
  ]);
});

test.each([
  "2*3*4 and 2**3**4",
  "__init__.py and _private_",
  "src/**/a/**/*.ts and src/*/b/*",
  "C:\\_build\\*.js ~a~ &amp; <T>",
  "handlers[0](event)",
  "`a  b` and ``a`b``",
])("%s keeps its characters", (text) => {
  expect(shown(text)).toEqual([text]);
});

test("code is never wrapped, and inline code moves to the next line whole", () => {
  const long = `if (a) {\treturn ${"b + ".repeat(20)}c; }`;
  expect(shown(`\`\`\`js\n${long}\n\n  **d**\n\`\`\``)).toEqual([`    ${long}`, "", "      **d**"]);
  expect(shown("To see it for yourself, run `npm run test`.")).toEqual([
    "To see it for yourself, run",
    "`npm run test`.",
  ]);
});

test("a table wraps its widest column, becomes records when too narrow, and loses no cell", () => {
  const table =
    "| File | Lines | Job |\n|-|-:|-|\n| paginate.ts | 7 | cuts a list into pages of one size |";
  expect(shown(table)).toEqual([
    "File         Lines  Job",
    "───────────  ─────  ────────────────────",
    "paginate.ts      7  cuts a list into",
    "                    pages of one size",
  ]);
  expect(shown(table, 24).slice(0, 2)).toEqual(["File: paginate.ts", "Lines: 7"]);
  expect(shown("| a | b |\n|-|-|\n| `x || y` | kept |").join("\n")).toContain("`x || y` | kept");
});

test("wide scripts are wrapped by their columns", () => {
  const text = "这个函数把列表分成几页。".repeat(5);
  expect(shown(text).join("")).toBe(text);
  expect(Math.max(...shown(text).map(widthOf))).toBe(40);
});

test("no control character of the text reaches the terminal", () => {
  const text = "# \x1b]0;t\x07\r\n[a](<b\x1b[2J>) &#27;[2J [c](&#27;d)\n```\n\x9b\n```";
  expect(shown(text).join("")).not.toMatch(/\p{Cc}/u);
});

test("a pipe gets the Markdown itself, and so does text that nests too deep", () => {
  const text = "# A\n\n- **b**";
  expect(renderMarkdown(text, { ...page(), isTerminal: false })).toEqual(text.split("\n"));
  expect(shown(`${">".repeat(19_000)} deep`).join("")).toContain("deep");
});
