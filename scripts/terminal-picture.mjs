// Usage: npm run build && node scripts/terminal-picture.mjs
// Makes docs/images/terminal.svg from a real run in tmux. Only the model is scripted.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { build } from "esbuild";

const REPOSITORY = dirname(import.meta.dirname);
const COLUMNS = 80;
const PATIENCE_MS = 60_000;

const ASK = "The last page of results is missing";
const MESSAGE = "An empty list should still have one page";

const pageCount = (count) => `export const pageCount = (total, size) => ${count};\n`;
const FILES = {
  "package.json": JSON.stringify({
    type: "module",
    scripts: { test: "node --test --test-reporter=spec" },
  }),
  "pages.js": pageCount("Math.floor(total / size)"),
  "pages.test.js": testFile([["counts full pages", 20, 2]]),
};

/** Each test takes a while, as those of a real suite do. */
function testFile(cases) {
  const tests = cases.map(
    ([name, total, pages]) => `test("${name}", async () => {
  await setTimeout(1200);
  assert.equal(pageCount(${total}, 10), ${pages});
});`,
  );
  return `import assert from "node:assert";
import test from "node:test";
import { setTimeout } from "node:timers/promises";
import { pageCount } from "./pages.js";
${tests.join("\n")}\n`;
}

const CELL = { width: 8.4, height: 19, margin: 16 };
const COLOURS = { 31: "#f47067", 32: "#6bc46d", 33: "#daaa3f", 36: "#56d4dd", 39: "#d1d7e0" };

const { serveModel, call, say, write, openTerminal } = await loadTestSupport();
const root = mkdtempSync(join(tmpdir(), "muster-picture-"));
try {
  writeFileSync(join(REPOSITORY, "docs/images/terminal.svg"), svgOf(await captureRun()));
} finally {
  rmSync(root, { recursive: true, force: true });
}

/** Node 20 does not read TypeScript. */
async function loadTestSupport() {
  const contents = `export * from "./scripted-model.ts"; export * from "./terminal.ts";`;
  const stdin = { contents, resolveDir: join(REPOSITORY, "test/support") };
  const options = { stdin, bundle: true, format: "esm", platform: "node", write: false };
  const [{ text }] = (await build(options)).outputFiles;
  return import(`data:text/javascript,${encodeURIComponent(text)}`);
}

async function captureRun() {
  const sees = async (pattern) => {
    for (const deadline = Date.now() + PATIENCE_MS; !pattern.test(terminal.screen()); ) {
      if (Date.now() > deadline) throw new Error(`No ${pattern} in:\n${terminal.screen()}`);
      await sleep(50);
    }
  };
  const model = await serveModel({ root: scriptOf(() => sees(/waiting for root to read/)) });
  const terminal = openTerminal(makeProject(model), { columns: COLUMNS });
  try {
    terminal.keys("PS1='$ '; clear", "Enter");
    await sees(/^\$ $/m);
    terminal.keys(`muster run "${ASK}"`, "Enter");
    await sees(/check passed on the base/);
    terminal.keys(MESSAGE, "Enter");
    await sees(/▸ check, .*✔ gives an empty list/s);
    const capture = terminal.tmux("capture-pane", "-p", "-e");
    terminal.keys("C-c");
    await sees(/was interrupted.*^\$ $/ms);
    return capture;
  } finally {
    terminal.close();
    model.close();
  }
}

function scriptOf(messageWaits) {
  const cases = [
    ["counts full pages", 20, 2],
    ["counts a last page that is not full", 21, 3],
    ["gives an empty list one page", 0, 1],
    ["gives one item one page", 1, 1],
    ["counts a long list", 1001, 101],
  ];
  return [
    call("read", { path: "pages.js" }),
    () => messageWaits().then(() => write("pages.js", pageCount("Math.ceil(total / size)"))),
    {
      ...call("edit", {
        path: "pages.js",
        old: "Math.ceil(total / size)",
        new: "Math.max(1, Math.ceil(total / size))",
      }),
      text: "Then the count must be at least 1.",
    },
    write("pages.test.js", testFile(cases)),
    say("Round the page count up, and give an empty list one page."),
  ];
}

function makeProject(model) {
  const [top, bin] = [join(root, "project"), join(root, "bin")];
  for (const folder of [top, bin]) mkdirSync(folder);
  symlinkSync(join(REPOSITORY, "dist/cli.js"), join(bin, "muster"));
  const env = {
    PATH: [bin, dirname(process.execPath), process.env.PATH].join(":"),
    LANG: "C.UTF-8",
    HOME: root,
    HISTFILE: "/dev/null",
    MUSTER_HOME: join(root, "state"),
    MUSTER_MODEL: model.name,
    MUSTER_BASE_URL: model.url,
    npm_config_update_notifier: "false",
  };
  for (const [name, text] of Object.entries(FILES)) writeFileSync(join(top, name), text);
  const identity = ["-c", "user.name=Example", "-c", "user.email=example@example.com"];
  for (const args of [["init"], ["add", "."], ["commit", "-m", "Count pages"]])
    execFileSync("git", [...identity, ...args], { cwd: top, env, stdio: "ignore" });
  return { root, top, env };
}

function svgOf(capture) {
  const lines = capture.trimEnd().split("\n");
  const width = COLUMNS * CELL.width + 2 * CELL.margin;
  const height = lines.length * CELL.height + 2 * CELL.margin;
  const pen = { colour: 39, weight: 0 };
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" role="img"
  font-family="ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="14">
<title>muster run in a terminal, with a scripted model</title>
<rect width="100%" height="100%" rx="8" fill="#1c2128"/>
${lines.flatMap((line, row) => wordsOf(line, row, pen)).join("\n")}
</svg>\n`;
}

/** Each word is placed at its own column, so that the reader's font cannot shift the rest. */
function wordsOf(line, row, pen) {
  const y = CELL.margin + (row + 0.75) * CELL.height;
  let column = 0;
  // biome-ignore lint/suspicious/noControlCharactersInRegex: tmux gives colours as escape codes
  return [...line.matchAll(/\x1b\[([\d;]*)m| +|[^ \x1b]+/g)].flatMap(([text, codes]) => {
    if (codes !== undefined) return changePen(pen, codes.split(";").map(Number)) ?? [];
    const x = (CELL.margin + column * CELL.width).toFixed(1);
    column += [...text].length;
    if (text.trim() === "") return [];
    const weight = ["", ' font-weight="bold"', ' opacity="0.6"'][pen.weight];
    const safe = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
    return `<text x="${x}" y="${y}" fill="${COLOURS[pen.colour]}"${weight}>${safe}</text>`;
  });
}

function changePen(pen, codes) {
  for (const code of codes) {
    if (code <= 2) pen.weight = code;
    if (code === 0 || code in COLOURS) pen.colour = code || 39;
  }
}
