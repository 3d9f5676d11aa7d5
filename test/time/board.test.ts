import { expect } from "vitest";
import { needs } from "../support/needs.ts";
import { openBoard, useBrowser } from "../web/browser.ts";

const { describe, test } = needs("chromium");

describe("a run's page", () => {
  useBrowser();

  test("names each part that took time, and gives it its share of a phone's width", async () => {
    const { page, go, run, library } = await openBoard({}, "Greet", { review: false });
    const view = await library.wait({ run });
    const time = { ...view.time, model: 60_000, checks: 30_000, people: 30_000, muster: 0 };
    await page.route(`**/api/runs/${run}`, (route) => route.fulfill({ json: { ...view, time } }));
    await page.setViewportSize({ width: 390, height: 900 });
    await go(`runs/${run}`);
    await page.locator(".time-bar").waitFor();
    expect(await page.locator(".time-spent li").allTextContents()).toEqual([
      "model 1m00s",
      "checks 30s",
      "waiting on people 30s",
    ]);
    const [model, checks] = await page
      .locator(".time-bar span")
      .evaluateAll((parts) => parts.map(({ clientWidth }) => clientWidth));
    expect(model / checks).toBeCloseTo(2, 0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(390);
  });
});
