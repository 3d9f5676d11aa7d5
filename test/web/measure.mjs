// Usage: node test/web/measure.mjs [folder for screenshots]
// Measures the app alone: a stand-in server gives it 1,000 tasks, 500 changed files and a
// 5,000-step transcript, and announces a change four times a second, while each view is scrolled for 120 frames.
// Frame times suffer on a busy machine; the processor time of the page's thread much less.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { bundleApp } from "../../scripts/build-app.mjs";
import { launchChromium } from "./chromium.mjs";

const files = new Map((await bundleApp(fileURLToPath(new URL("../..", import.meta.url)))).files);
const usage = { input: 9000, output: 800, cacheRead: 20_000, cacheWrite: 0, usd: 0.04 };
const startedAt = Date.now() - 3_600_000;
const STATUSES = ["done", "done", "running", "checking", "pending"];
let tick = 0;

/** Tasks 1 to 9 lead teams. A `joined` plan is one graph, and the other has 999 tasks side by side. */
function taskOf(run, index) {
  const isLed = run === "joined" && index > 9;
  return {
    id: index === 0 ? "root" : `t${index}`,
    parent: index === 0 ? null : isLed ? `t${1 + (index % 9)}` : "root",
    after: isLed && index > 99 ? [`t${index - 90}`] : [],
    title: `Move module ${index} to the new API`,
    status: STATUSES[(index + tick) % STATUSES.length],
    ...{ activity: `step ${tick}`, result: null, receipt: null, steps: 9, toolCalls: 9, usage },
    underWay: [],
  };
}

function runOf(run) {
  return {
    ...{ run, title: "Move every module", status: "running", checkout: "/shop", usage, startedAt },
    ...{ branch: null, endedAt: null, elapsedMs: 3_600_000, checks: [], decisions: [] },
    ...{ earlierBranch: null, pr: null, pullRequest: null, waitingFor: null, landedOn: null },
    ...{ tries: [], attachments: [], origins: { checks: [], leftOut: [] } },
    ...{ goal: null, unread: [], unfinished: 0 },
    time: { model: 3e6, commands: 4e5, checks: 2e5 },
    progress: { done: 400, total: 1000 },
    limits: { budget: 50, maxTokens: null, timeoutMs: null },
    tasks: Array.from({ length: 1000 }, (_, index) => taskOf(run, index)),
  };
}

function transcriptOf(query) {
  const count = 5000 + tick;
  const end = query.has("before") ? Number(query.get("before")) - 1 : count;
  const start = query.has("after") ? Number(query.get("after")) : Math.max(0, end - 500);
  const entries = Array.from({ length: end - start }, (_, index) => {
    const position = start + index + 1;
    const call = `c${position}`;
    const parts = [
      { kind: "said", text: `Step ${position}: I will run **the tests** of \`cart.ts\` again.` },
      { kind: "call", call, name: "bash", text: "npm test", input: "{}" },
      { kind: "result", call, text: "ok\n".repeat(200), isError: false },
    ];
    return { position, parts };
  });
  return { source: "history", entries, hasMore: !query.has("after") && start > 0 };
}

const changed = Array.from({ length: 500 }, (_, at) => ({
  ...{
    path: `src/part${Math.floor(at / 20)}/module${at}.ts`,
    kind: "changed",
    added: 30,
    removed: 30,
  },
}));
const CHANGES = {
  ...{ scope: "all", scopes: ["all"], range: { from: "a", to: "b" }, files: changed },
  size: { files: 500, added: 15_000, removed: 15_000 },
};
const PATCH = `@@ -1,120 +1,120 @@\n${'-const old = read("cart", 1);\n+const fresh = await read("cart", 1);\n // kept\n }\n \n'.repeat(30)}`;

function bodyOf({ pathname, searchParams }) {
  const [, , kind, run, part, , rest] = pathname.split("/");
  if (kind !== "runs") return kind === "me" ? { role: "facilitator" } : [];
  if (part === "notices") return { notices: [], seq: 0 };
  if (part === "patch") return { patch: PATCH, isCut: false };
  if (rest === "changes") return CHANGES;
  if (rest === "transcript") return transcriptOf(searchParams);
  const agents = [{ id: "root", role: "worker", outcome: null }];
  const none = { said: [], verdicts: [], failedChecks: [], evidence: null };
  if (part === "tasks") return { task: taskOf(run, 0), description: "", agents, ...none };
  if (part !== "timeline") return runOf(run);
  const lanes = runOf(run).tasks.map(({ id }, index) => {
    const from = startedAt + index * 3000;
    const kinds = ["work", "wait", "check", "review"];
    return {
      task: id,
      spans: kinds.map((kind, n) => ({ kind, from: from + n * 1e5, to: from + (n + 1) * 1e5 })),
    };
  });
  return { lanes };
}

const server = createServer((request, response) => {
  const url = new URL(request.url, "http://localhost");
  if (url.pathname === "/") return response.end(files.get("web/index.html"));
  if (url.pathname === "/api/changes") {
    const timer = setInterval(() => response.write('data: {"changed":["run"]}\n\n'), 250);
    return response.on("close", () => clearInterval(timer));
  }
  if (url.pathname.startsWith("/api/")) return response.end(JSON.stringify(bodyOf(url)));
  const type = url.pathname.endsWith(".css") ? "text/css" : "text/javascript";
  response.writeHead(200, { "content-type": type, "content-encoding": "gzip" });
  return response.end(files.get(`web${url.pathname}.gz`));
});
await once(server.listen(0, "127.0.0.1"), "listening");
setInterval(() => tick++, 250).unref();

/** Runs in the page. */
async function scrollAndTime() {
  const scroller = document.querySelector(".scroll") ?? document.documentElement;
  const step = scroller.scrollTop > 0 ? -40 : 40;
  const frames = [];
  let last = await new Promise(requestAnimationFrame);
  while (frames.length < 120) {
    scroller.scrollTop += step;
    const now = await new Promise(requestAnimationFrame);
    frames.push(Math.round(now - last));
    last = now;
  }
  frames.sort((a, b) => a - b);
  const elements = document.querySelectorAll("*").length;
  return { medianMs: frames[60], p95Ms: frames[114], worstMs: frames[119], elements };
}

const VIEWS = {
  "joined/plan": ".node",
  "flat/plan": ".node",
  "flat/tasks": ".task-row",
  "flat/timeline": ".track",
  "flat/cost": "a.cost-row",
  "flat/tasks/root": ".said",
  "flat/review": ".code-line",
};
const browser = await launchChromium();
const results = {};
for (const [view, shown] of Object.entries(VIEWS)) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 860 } });
  page.on("pageerror", (error) => console.error(error));
  const began = performance.now();
  await page.goto(`http://127.0.0.1:${server.address().port}/#/runs/${view}`);
  await page.locator(shown).first().waitFor();
  const shownMs = Math.round(performance.now() - began);
  const earlier = page.getByRole("button", { name: "Show earlier steps" });
  while ((await earlier.count()) > 0) {
    await earlier.dispatchEvent("click", { bubbles: false });
    await page.waitForFunction(() => !document.querySelector(".transcript button:disabled"));
  }
  if (process.argv[2])
    await page.screenshot({ path: join(process.argv[2], `${view.replaceAll("/", "-")}.png`) });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const timed = await page.evaluate(scrollAndTime);
  const { metrics } = await devtools.send("Performance.getMetrics");
  const busy = metrics.find(({ name }) => name === "TaskDuration").value;
  results[view] = { shownMs, ...timed, cpuMsPerFrame: Number(((busy * 1000) / 120).toFixed(1)) };
  await page.close();
}
console.table(results);
for (const [name, content] of files) console.log(`${name}: ${content.length} bytes`);
await browser.close();
server.close();
