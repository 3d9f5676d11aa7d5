import { gzipSync } from "node:zlib";
import { expect } from "vitest";
import { bash, call, hang, inTurn, say, verdict, write } from "../support/model-server.ts";
import { until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import {
  held,
  lacks,
  makeWorld,
  openBoard,
  press,
  relayTo,
  sees,
  serve,
  useBrowser,
  visit,
} from "./browser.ts";

const { describe, test } = needs("chromium");

describe("the board in a browser", () => {
  useBrowser();

  test("it follows a run from its plan to its landing, and first loads under 200 kB", async () => {
    const tasks = [
      { id: "first", title: "Write the greeting", description: "Put it in hello.txt." },
      { id: "second", title: "Read it over", description: "Only read.", after: ["first"] },
    ];
    const plan = held(call("delegate", { tasks }));
    const work = held(write("hello.txt", "Hello there\n"));
    const scripts = {
      root: [plan.step],
      first: [work.step],
      "review:root": [verdict("holds", "It greets.")],
    };
    const { muster, library } = await makeWorld(scripts);
    muster.write({ "draft.txt": "Not committed.\n" });
    const { run } = await library.start({
      ask: "Greet people",
      settings: { check: ["cat hello.txt"] },
    });
    const { page, url } = await visit(await serve(muster));
    const loaded = [];
    page.on("request", (request) => request.url().includes("/api/") || loaded.push(request.url()));
    await page.goto(url);
    await press(page, "Greet people", "link");
    await page.locator(".node").waitFor();
    const sizes = await Promise.all(
      loaded.map(async (file) => gzipSync(await (await fetch(file)).arrayBuffer()).length),
    );
    expect(sizes.length).toBeGreaterThan(3);
    expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(200_000);
    await sees(page.getByRole("list", { name: "Notices" }), "left out: draft.txt");

    plan.release();
    await page.getByRole("link", { name: "Pending Read it over" }).waitFor();
    await press(page, "Running Write the greeting", "link");
    await sees(page, "Put it in hello.txt.");
    work.release();
    await page.locator("summary", { hasText: "hello.txt" }).click();
    await sees(page, "Hello there");
    await press(page, "Review", "link");
    await sees(page.locator(".code-line.added"), "Hello there");

    await press(page, run, "link");
    await press(page, "Timeline", "link");
    await page
      .getByRole("img", { name: /^Review/ })
      .first()
      .waitFor();
    await press(page, "Land on main");
    await sees(page, "landed on main");
    expect(muster.read("hello.txt")).toBe("Hello there\n");
    await page.goto(new URL(`/#/runs/${run}/tasks/root/receipt`, url).href);
    await sees(page, "It greets.");
    await sees(page, "Hello there");
  });

  test("each person answers their own question, in one browser", async () => {
    const start = held(
      call("ask", {
        question: "Which database?",
        options: ["SQLite", "Postgres"],
        recommended: "SQLite",
      }),
    );
    const root = [start.step, call("ask", { question: "May guests pay?", to: "product-thinker" })];
    const { page, context, url, productThinkerUrl, model } = await openBoard(
      { root },
      "Build a shop",
    );
    await page.addInitScript(() => {
      window.notified = [];
      window.Notification = class {
        static permission = "granted";
        constructor(_title, { body }) {
          window.notified.push(body);
        }
      };
    });
    await page.goto(`${url}#/inbox`);
    await sees(page, "Nothing needs you");
    const thinker = await context.newPage();
    await thinker.goto(productThinkerUrl);
    await sees(thinker, "No questions right now");
    expect(page.url() + thinker.url()).not.toContain("token");

    start.release();
    await until("the title counts it", async () => (await page.title()).startsWith("(1)"));
    expect(await page.evaluate(() => window.notified)).toEqual(["Which database?"]);
    await Promise.all([page.reload(), thinker.reload()]);
    await sees(thinker, "No questions right now");
    await press(page, "SQLite Recommended");

    await sees(thinker, "May guests pay?");
    await thinker.getByLabel("Your answer").fill("Only by card");
    await thinker.keyboard.press("Control+Enter");
    await sees(thinker, "Thank you");
    const last = await until("the worker hears", () => model.of("root")[2]);
    expect(last.heard).toMatch(/SQLite[\s\S]*Only by card/);

    await page.goto(new URL("/?token=wrong", url).href);
    await sees(page, "This link does not work");
    await page.reload();
    await sees(page, "Build a shop");
  });

  test("after a drop, a transcript goes on with nothing missed or doubled", async () => {
    const step = (number) => ({ ...bash("true"), text: `Step ${number}.` });
    const [second, fourth] = [held(step(2)), held(step(4))];
    const root = [step(1), second.step, step(3), fourth.step, hang];
    const { page, url, run, own, model } = await openBoard({ root }, "Count");
    const relay = await relayTo(url);
    own.add(new URL(relay.url).origin);
    await page.goto(`${relay.url}#/runs/${run}/tasks/root`);
    await sees(page, "Step 1.");
    relay.cut();
    await sees(page, "may be out of date");
    second.release();
    await until("it has gone on unseen", () => model.of("root")[3]);
    relay.mend();
    await lacks(page, "may be out of date");
    await sees(page, "Step 3.");
    fourth.release();
    await sees(page, "Step 4.");
    expect(await page.locator(".transcript .prose").allTextContents()).toEqual(
      [1, 2, 3, 4].map((number) => `Step ${number}.`),
    );
  });

  test("hidden tabs share one connection, and each hears of a question", async () => {
    const ask = held(call("ask", { question: "Which database?" }));
    const { page, context, url } = await openBoard({ root: [ask.step] }, "Build a shop");
    // A headless browser shows every tab.
    await context.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
    const streams = [];
    context.on("request", (request) => request.url().includes("/changes") && streams.push(request));
    const tabs = [page, await context.newPage()];
    for (const tab of tabs) {
      await tab.goto(`${url}#/inbox`);
      await sees(tab, "Nothing needs you");
    }
    ask.release();
    for (const tab of tabs)
      await until("the title counts it", async () => (await tab.title()).startsWith("(1)"));
    expect(streams).toHaveLength(1);
  });

  test("a person stops a run, resumes it, sends it a message, and starts another", async () => {
    const again = held(bash("true"));
    const { page, url, run, model } = await openBoard(
      { root: [inTurn(hang, again.step)] },
      "Think",
    );
    await page.goto(`${url}#/runs/${run}/tasks/root`);
    await until("it is at work", () => model.of("root")[0]);
    await press(page, "Stop");
    await press(page, "Resume");
    await until("it is at work again", () => model.of("root")[1]);
    await page.getByLabel("Message to the worker").fill("Use tabs");
    await page.keyboard.press("Control+Enter");
    await sees(page, "sent, and not read yet");
    again.release();
    await until("it hears", () => model.of("root").some(({ heard }) => heard.includes("Use tabs")));

    await press(page, "Runs", "link");
    await press(page, "New run", "link");
    await page.getByLabel("What should be done?").fill("Think again");
    await page.getByLabel("Model").fill("nonsense");
    await press(page, "Start the run");
    expect(await page.getByRole("alert").textContent()).toContain("nonsense");
    expect(await page.getByLabel("What should be done?").inputValue()).toBe("Think again");
  });

  test("markup from a person or an agent is shown as text", async () => {
    const tag = '<img src=x onerror="window.ran=1"><script>window.ran=1</script>';
    const text = `${tag}\n\n**bold** [bad](javascript:window.ran=1) [data](data:text/html,x) ![picture](/x.png) [good](https://example.com/)`;
    const root = [
      { ...write("page.html", tag), text },
      call("delegate", { tasks: [{ id: "child", title: tag, description: text }] }),
      call("ask", { question: text, options: [tag], to: "product-thinker" }),
    ];
    const { page, url, run, productThinkerUrl } = await openBoard(
      { root, child: [say(text)] },
      tag,
    );
    const at = (place) => new URL(`/#/${place}`, url).href;
    // Each address, and what is drawn there last.
    const places = [
      [productThinkerUrl, ".asking .decision"],
      [`${url}#/inbox`, ".narrow .decision"],
      [at(""), ".run-row"],
      [at(`runs/${run}`), ".node >> nth=1"],
      [at(`runs/${run}/diff`), ".code-line.added .hljs-name"],
      [at(`runs/${run}/tasks/child`), ".said strong"],
      [at(`runs/${run}/tasks/root`), "summary:has-text('page.html')"],
    ];
    for (const [address, drawn] of places) {
      await page.goto(address);
      await page.locator(drawn).first().waitFor();
      await sees(page, tag);
      await page.locator("strong", { hasText: "bold" }).first().waitFor();
      expect(await page.locator("#app img, #app script, [onerror]").count()).toBe(0);
      const links = await page
        .locator(".prose a")
        .evaluateAll((all) => all.map(({ href }) => href));
      expect(new Set(links)).toEqual(new Set(["https://example.com/"]));
      expect(await page.evaluate(() => window.ran)).toBeUndefined();
    }
  });
});
