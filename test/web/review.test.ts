import { expect } from "vitest";
import { bash, hang, say, write } from "../support/model-server.ts";
import { until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import { held, openBoard, press, sees, useBrowser } from "./browser.ts";
import { ACCEPTS, DISCOUNT, ROUNDING, SETTINGS, SHOP } from "./shop.ts";

const { describe, test } = needs("chromium");

const fileIn = (page, name) => page.getByRole("article", { name, exact: true });
const texts = (locator) => locator.locator("code").allTextContents();

describe("the review page", () => {
  useBrowser();

  test("shows the receipt, then the diff with each finding at its line", async () => {
    const scripts = { root: DISCOUNT, "review:root": [ACCEPTS] };
    const { page, go, run, library } = await openBoard(scripts, "Discount", SETTINGS, SHOP);
    const { receipt } = (await library.wait({ run })).tasks[0];
    expect(receipt.findings[0].line).toMatchObject({ side: "before", number: 6 });
    await go("");
    await press(page, "Discount", "link");
    const card = page.getByRole("region", { name: "Receipt" });
    await sees(card, "2 tests pass, 1 is skipped, 1 is new and fails without this change");
    await sees(card.getByRole("listitem"), /takes a tenth off.*price.test.mjs:7.*fails without/);
    await sees(page, "docs/old.md → docs/prices.md");

    await press(card, "test/price.test.mjs:6");
    const row = page.locator(".sought");
    await sees(row, "Finding, accepted by the reviewer");
    expect(await texts(row)).toEqual([expect.stringMatching(/^test\("charges a large/)]);

    const source = fileIn(page, "src/price.mjs");
    await press(page.getByRole("navigation", { name: "Changed files" }), "price.mjs");
    await source.locator(".added .hljs-keyword", { hasText: "return" }).waitFor();
    expect(await source.locator(".added mark").allTextContents()).toContain("10000");
    await press(source, "Show 13 unchanged lines");
    await sees(source, "RATE_0");
    await press(page, "Side by side");
    await page.reload();
    const pair = source.locator(".sides", { hasText: "0.9" });
    await pair.waitFor();
    expect(await texts(pair)).toEqual(["  return sum;", "  return sum > 10000 ? sum * 0.9 : sum;"]);
  });

  test("sends comments as one message, and then shows only what changed since", async () => {
    const fix = held(ROUNDING[0]);
    const scripts = { root: [...DISCOUNT, fix.step, ROUNDING[1]], "review:root": [ACCEPTS] };
    const { page, go, run, library, model, muster } = await openBoard(
      scripts,
      "Discount",
      SETTINGS,
      SHOP,
    );
    await library.wait({ run });
    await go(`runs/${run}/review`);
    await press(fileIn(page, "src/price.mjs"), "Comment on line 17");
    await page.keyboard.type("Round this");
    await press(fileIn(page, "test/price.test.mjs"), "Comment on removed line 6");
    await page.keyboard.type("Fine to drop");
    await page.getByLabel("Message to the worker").fill("Nearly there");
    await page.reload();
    await press(page, "Send 2 comments");
    const { heard } = await until("the worker hears", () => model.of("root")[4]);
    expect(heard.match(/Message from the person/g)).toHaveLength(1);
    expect(heard).toMatch(
      /Nearly there.*src\/price.mjs:17\n> return sum > 10000 .*\nRound this.*removed line 6\n.*\nFine to drop/s,
    );
    await sees(page, "Nothing has changed since your comments");
    await sees(page, "the changes below are unchecked");

    fix.release();
    await sees(page.locator(".added"), "Math.round");
    expect(await page.locator("article.file").count()).toBe(1);
    expect(await texts(page.locator(".removed"))).toEqual([
      "  return sum > 10000 ? sum * 0.9 : sum;",
    ]);

    muster.write({ "theirs.txt": "Made on main.\n" });
    muster.git("add", "-A");
    muster.git("commit", "-qm", "Move on");
    await press(page, "Update from main");
    await until("it is updated", () => muster.git("branch", "--contains", "main").includes(run));
    await page.getByRole("button", { name: "Land on main" }).waitFor();
    await sees(page, "1 file, +1 -1");
    await press(page.getByRole("region", { name: "Receipt" }), "test/price.test.mjs:6");
    await sees(page.locator(".sought"), "Finding");
    await sees(page, "docs/old.md → docs/prices.md");
    expect(await page.getByText("theirs.txt").count()).toBe(0);
  });

  test("a comment keeps the keyboard while the worker moves its line", async () => {
    const move = held(write("a.txt", `${"above\n".repeat(30)}mine\n`));
    const root = [write("a.txt", "mine\n"), move.step, hang];
    const { page, go, run, model } = await openBoard({ root }, "Write");
    await until("it has written", () => model.of("root")[1]);
    await go(`runs/${run}/review`);
    await press(page, "Comment on line 1");
    await page.keyboard.type("Say more");
    move.release();
    await sees(page, "above");
    await page.keyboard.type(" here");
    expect(await page.getByRole("textbox", { name: "Your comment" }).inputValue()).toBe(
      "Say more here",
    );
  });

  test("with 500 files, it fetches and draws only those near the screen", async () => {
    const many = "for n in $(seq 100 599); do p=p$((n/100)); mkdir -p $p; seq 60 >$p/f$n.js; done";
    const { page, go, run, library } = await openBoard({ root: [bash(many)] }, "Many", {
      review: false,
    });
    await library.wait({ run });
    const fetched = [];
    page.on("request", (request) => request.url().includes("/patch") && fetched.push(request));
    await go(`runs/${run}/review`);
    await sees(page, "500 files, +30000 -0");
    await press(page, "f599.js");
    await fileIn(page, "p5/f599.js").locator(".code-line").first().waitFor();
    expect(fetched.length).toBeLessThan(15);
    expect(await page.locator(".code-line").count()).toBeLessThan(500);
    await page.getByLabel("Filter the files").fill("F30");
    await until("it is filtered", async () => (await page.locator("article.file").count()) === 10);
    // The file that was last gone to comes back, and must not take the keyboard.
    for (const key of ["Backspace", "Backspace", "5", "9"]) await page.keyboard.press(key);
    expect(await page.getByLabel("Filter the files").inputValue()).toBe("F59");
  });

  test("shows files of every kind, and characters that could hide", async () => {
    const odd = [
      "printf '\\0\\1' >logo.bin; : >empty; ln -s README.md link; chmod +x README.md",
      "printf 'a\\342\\200\\256b' >'*ü #1.js'; seq 300000 >long.txt",
      "rm bin; mkdir bin; echo inner >bin/run; rm -r lib; echo flat >lib",
      "mv tool main; mkdir tool; mv main tool; echo beside >tool/aid",
    ];
    const files = { "README.md": "Hello\n", bin: "outer\n", "lib/a": "deep\n", tool: "moved\n" };
    const { page, go, run, library } = await openBoard(
      { root: odd.map(bash) },
      "Odd",
      { review: false },
      files,
    );
    await library.wait({ run });
    await go(`runs/${run}/review`);
    await sees(fileIn(page, "*ü #1.js"), "a\\u202ebno newline");
    await sees(fileIn(page, "README.md"), "new mode 100755");
    await sees(fileIn(page, "empty"), "No line has changed.");
    await sees(fileIn(page, "link"), "new file mode 120000");
    await sees(fileIn(page, "logo.bin"), "Binary files");
    await sees(fileIn(page, "long.txt"), "only the first megabyte");
    for (const [name, text] of [
      ["bin", "outer"],
      ["lib", "flat"],
    ]) {
      await sees(fileIn(page, name), text);
      expect(await texts(fileIn(page, name).locator(".code-line"))).toEqual([text]);
    }
    await press(page.getByRole("navigation", { name: "Changed files" }), "main");
    await sees(fileIn(page, "tool/main"), "No line has changed.");
  });

  test("opens a failed check's output at the failure, without colour codes", async () => {
    const check =
      "test ! -e bad || { seq 80; printf '\\033[31mFAIL\\033[0m adds\\n'; seq 80; exit 1; }";
    const root = [write("bad", "x"), say("Done."), hang];
    const { page, go, run } = await openBoard({ root }, "Break it", { check: [check] });
    await go(`runs/${run}/review`);
    const failure = page.locator(".output mark");
    await failure.waitFor();
    expect(await failure.textContent()).toBe("FAIL adds\n");
    const [line, box] = await Promise.all(
      [failure, page.locator(".output")].map((it) => it.boundingBox()),
    );
    expect(line.y - box.y).toBeGreaterThan(0);
    expect(line.y - box.y).toBeLessThan(box.height / 2);
  });
});
