// Every page, light and dark, on a desk and on a phone. With MUSTER_TEST_PICTURES naming a folder,
// a picture of each is saved there.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect } from "vitest";
import { bash, call, say, write } from "../support/model-server.ts";
import { until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { makeWorld, press, serve, useBrowser, visit } from "./browser.ts";
import { ACCEPTS, DISCOUNT, SETTINGS, SHOP } from "./shop.ts";

const { describe, test } = needs("chromium");

const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");
const LOOKS = [1280, 390].flatMap((width) => ["light", "dark"].map((scheme) => [width, scheme]));
const TABLE = `Which plan?

| Plan | Monthly_price_in_cents | Yearly_price_in_cents | Seats_included | Support_hours |
| --- | --- | --- | --- | --- |
| Small | 900 | 9000 | 3 | weekdays |`;

async function faultsOf(page, name) {
  const faults = [];
  for (const [width, colorScheme] of LOOKS) {
    await page.setViewportSize({ width, height: 900 });
    await page.emulateMedia({ colorScheme, reducedMotion: "reduce" });
    await until("the page is at rest", async () => {
      const busy = page.locator(
        "[aria-disabled=true], [aria-label=Loading], .remark:text('Loading')",
      );
      return (
        (await busy.count()) === 0 && page.evaluate(() => document.getAnimations().length === 0)
      );
    });
    const folder = process.env.MUSTER_TEST_PICTURES;
    const look = `${name}-${width}-${colorScheme}`;
    if (folder) await page.screenshot({ path: join(folder, `${look}.png`), fullPage: true });
    const { violations } = await page.evaluate(`${AXE}; axe.run({ resultTypes: ["violations"] })`);
    for (const { id, impact, nodes } of violations)
      if (["serious", "critical"].includes(impact))
        faults.push(`${look}: ${id} at ${nodes[0].html} ${nodes[0].failureSummary}`);
    if ((await page.evaluate(() => document.documentElement.scrollWidth)) > width)
      faults.push(`${look}: it is wider than the screen`);
  }
  return faults;
}

describe("every page", () => {
  useBrowser();

  test("fits the screen, and has no serious fault of accessibility", {
    timeout: 300_000,
  }, async () => {
    const tasks = ["plans", "fonts", "deploy"].map((id) => ({
      id,
      title: `Settle the ${id}`,
      description: "Do it.",
    }));
    const team = [call("delegate", { tasks })];
    const byAsk = DISCOUNT.map(
      (step, at) =>
        ({ brief }) =>
          brief.includes("discount") ? step : team[at],
    );
    const scripts = {
      root: byAsk,
      "review:root": [ACCEPTS],
      plans: [
        call("ask", {
          question: TABLE,
          to: "product-thinker",
          options: ["Small", "Large"],
          recommended: "Small",
        }),
      ],
      fonts: [call("give_up", { reason: "There is no licence for it." })],
      deploy: [{ ...bash("ls"), text: "I will **look** first." }, bash("echo deploy --prod")],
      "try-1": [write("a.txt", "one\n"), say("Add one line")],
      "try-2": [write("a.txt", "two\nlines\n"), say("Add two lines")],
    };
    const { muster, library } = await makeWorld(scripts, SHOP, "auto");
    const run = async (ask, settings) =>
      (await library.wait(await library.start({ ask, settings }))).run;
    const [done, tries, waiting, board] = await Promise.all([
      run("Give a discount on large orders", SETTINGS),
      run("Add a file", { tries: 2, check: ["true"], review: false }),
      run("Open the shop", { hold: ["echo *"] }),
      serve(muster),
    ]);
    const { page, go, productThinkerUrl } = await visit(board);
    const comment = async () => {
      await press(page.getByRole("article", { name: "src/price.mjs" }), "Comment on line 17");
      await page.keyboard.type("Round this to whole cents.");
      await press(page, "Side by side");
      await press(page, "Squash…");
    };
    const pages = [
      ["home", "", ".run-row"],
      ["start", "new", "textarea"],
      ["review", `runs/${done}/review`, ".hljs-keyword"],
      ["comments", `runs/${done}/review`, ".hljs-keyword", comment],
      ["tries", `runs/${tries}/review`, ".code-line"],
      ["plan", `runs/${waiting}`, ".node"],
      ["tasks", `runs/${done}/tasks`, ".task-row"],
      ["timeline", `runs/${done}/timeline`, ".track"],
      ["cost", `runs/${done}/cost`, ".cost-row"],
      ["transcript", `runs/${waiting}/tasks/deploy`, ".said"],
      ["inbox", "inbox", ".narrow .decision"],
    ];
    const faults = [];
    for (const [name, place, drawn, prepare] of pages) {
      await page.setViewportSize({ width: 1280, height: 900 });
      await go(place);
      await page.locator(drawn).first().waitFor();
      await prepare?.();
      faults.push(...(await faultsOf(page, name)));
    }
    await page.goto(productThinkerUrl);
    await page.getByRole("table").waitFor();
    faults.push(...(await faultsOf(page, "ask")));
    expect(faults).toEqual([]);
    const { height } = await page.getByLabel("Your answer").boundingBox();
    expect(height).toBeGreaterThan(80);
  });
});
