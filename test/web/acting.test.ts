import { expect } from "vitest";
import { useGitea } from "../support/gitea.ts";
import { IMAGES } from "../support/images.ts";
import { bash, call, hang, say, write } from "../support/model-server.ts";
import { until } from "../support/muster.ts";
import { needs } from "../support/needs.ts";
import {
  held,
  lacks,
  makeWorld,
  openBoard,
  pasteFile,
  press,
  sees,
  serve,
  useBrowser,
  visit,
} from "./browser.ts";

const { describe, test } = needs("chromium");

const PNG = IMAGES["image/png"];
const QUICK = { review: false, check: ["true"] };

/** Notes what the page notifies of. A headless browser has nowhere to show it. */
async function watchNotifications(page) {
  await page.addInitScript(() => {
    window.notified = [];
    window.Notification = class {
      static permission = "granted";
      constructor(title, { body }) {
        window.notified.push(`${title}: ${body}`);
      }
    };
  });
  return () => page.evaluate(() => window.notified);
}

/** Presses, and then goes on clicking on that spot until the button is gone, and once more. */
async function clickOnAndOn(page, name, hasGone) {
  const button = page.getByRole("button", { name, exact: true });
  const { x, y, width, height } = await button.boundingBox();
  await button.click();
  await page.evaluate(
    ([x, y, hasGone]) =>
      new Promise((resolve) => {
        const timer = setInterval(() => {
          document.elementFromPoint(x, y).click();
          if (!document.body.textContent.includes(hasGone)) return;
          clearInterval(timer);
          resolve();
        }, 100);
      }),
    [x + width / 2, y + height / 2, hasGone],
  );
}

describe("what a person does on the board", () => {
  useBrowser();

  test("drafts outlive a reload, a change of page and a change of the list", async () => {
    const second = held(call("ask", { question: "Which font?" }));
    const tasks = ["a", "b"].map((id) => ({ id, title: id, description: "Do it." }));
    const scripts = {
      root: [call("delegate", { tasks })],
      a: [call("ask", { question: "Which database?", options: ["SQLite", "Postgres"] })],
      b: [second.step],
    };
    const { page, go, run, model } = await openBoard(scripts, "Build a shop");
    const fields = [
      ["new", "What should be done?"],
      ["new", "Model"],
      [`runs/${run}`, "Message to the worker"],
      [`runs/${run}/review`, "Message to the worker"],
      ["inbox", "Your answer"],
    ];
    for (const [place, label] of fields) {
      await go(place);
      await page.getByLabel(label).fill(`In memory, ${place}`);
    }
    second.release();
    await sees(page, "Which font?");
    await page.reload();
    for (const [place, label] of fields) {
      await go(place);
      expect(await page.getByLabel(label).first().inputValue()).toBe(`In memory, ${place}`);
    }
    await press(page, "SQLite");
    const { heard } = await until("the worker hears", () => model.of("a")[1]);
    expect(heard).toContain("SQLite\n\nIn memory, inbox");
  });

  test("a second click allows no other command, and words beside allow or deny are heard", async () => {
    const root = [bash("echo one"), bash("echo two"), bash("echo three")];
    const { page, go, model } = await openBoard({ root }, "Echo", {
      ...QUICK,
      hold: ["echo *"],
    });
    await go("inbox");
    await sees(page, "echo one");
    await clickOnAndOn(page, "allow", "echo two");
    await page.getByLabel("Your answer").fill("Not that one");
    await press(page, "deny");
    await sees(page, "echo three");
    await page.getByLabel("Your answer").fill("But stop there");
    await press(page, "allow");
    const { heard } = await until("the worker hears", () => model.of("root")[3]);
    expect(heard).toMatch(/one.*They say: Not that one.*three.*But stop there/s);
  });

  test("a second click does not stop the run that the first resumed", async () => {
    const { page, go, run, library, model } = await openBoard({ root: [hang] }, "Think");
    await until("it is at work", () => model.of("root")[0]);
    await library.stop();
    const stops = [];
    page.on("request", (request) => request.url().endsWith("/stop") && stops.push(request));
    await go(`runs/${run}`);
    await clickOnAndOn(page, "Resume", "Running");
    await until("it is at work again", () => model.of("root")[1]);
    expect([stops, (await library.status()).status]).toEqual([[], "running"]);
  });

  test("a rejected plan stops the run, and a resume asks for another", async () => {
    const root = [say("I will rewrite it all."), say("I will change one line.")];
    const { page, go, run, model } = await openBoard({ root }, "Tidy", { approve_plan: true });
    await go(`runs/${run}`);
    await page.getByLabel("Your answer").fill("Far too much");
    await press(page, "reject");
    await sees(page, "A person rejected its plan.");
    await press(page, "Resume");
    await sees(page, "I will change one line.");
    expect(model.of("root")[1].heard).toContain("Far too much");
  });

  test("tries stand side by side, and the one that a person chooses is squashed", async () => {
    const scripts = {
      "try-1": [write("a.txt", "one\n")],
      "try-2": [write("a.txt", "two\nlines\n")],
    };
    const { page, go, run, library, muster } = await openBoard(scripts, "Add", {
      ...QUICK,
      tries: 2,
    });
    await library.wait({ run });
    await go(`runs/${run}/review`);
    await sees(page, "try-1 is chosen, since its diff is smaller");
    await sees(page.getByRole("article", { name: "try-2" }), "1 file, +2 -0");
    await press(page, "Review try-2", "link");
    await sees(page.locator(".added"), "lines");
    await press(page, "Choose try-2");
    await sees(page, "try-2 is chosen");
    await press(page, "Review try-2", "link");
    await press(page, "Squash…");
    await page.getByLabel("The message of one commit").fill("Add two lines");
    await press(page, "Commit on main");
    await sees(page, `Landed run ${run} on main`);
    expect([muster.git("log", "-1", "--format=%s"), muster.read("a.txt")]).toEqual([
      "Add two lines",
      "two\nlines\n",
    ]);

    await press(page, "Discard…");
    await press(page, `Discard ${run}`);
    await sees(page, /is discarded. Its work is the commit \w{40}/);
    await sees(page, "No runs yet");
    const stream = page.waitForResponse(/\/changes$/);
    await page.goto("about:blank");
    await go(`runs/${run}`);
    await sees(page, "was discarded");
    await stream;
    expect(await page.getByText("cannot be reached").count()).toBe(0);
  });

  test("a question with a pasted image is answered and followed up, and its end is told", async () => {
    const answer = held(say("It is in **README.md**."));
    const { muster, model } = await makeWorld({ root: [answer.step, say("Since the start.")] });
    const { page, go } = await visit(await serve(muster));
    const notified = await watchNotifications(page);
    await go("new");
    await press(page, "A question");
    const field = page.getByLabel("What do you want to know?");
    await field.fill("Where is this?");
    await pasteFile(field, "shot.png", PNG);
    await sees(page, "shot.png");
    await page.reload();
    await press(page, /^Ask$/);
    await sees(page, "attached: shot.png");
    await page.evaluate(() => {
      Object.defineProperty(document, "hidden", { value: true, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    });
    answer.release();
    await until("the title counts it", async () => (await page.title()).startsWith("(1)"));
    expect(await notified()).toEqual([expect.stringMatching(/^Run \w+ is done: Where is this/)]);
    await page.evaluate(() => {
      delete document.hidden;
      document.dispatchEvent(new Event("visibilitychange"));
    });
    await sees(page.locator("strong"), "README.md");
    expect(await page.title()).not.toContain("(1)");
    expect(JSON.stringify(model.of("root")[0].body)).toContain(PNG.toString("base64"));

    await page.getByPlaceholder("Ask a follow-up").fill("Since when?");
    await pasteFile(page.getByLabel("Message to the worker"), "bad.png", [0, 1, 2]);
    await sees(page, "bad.png");
    await press(page, "Send");
    await sees(page.getByRole("alert"), 'Cannot attach "bad.png"');
    await press(page, "Remove bad.png");
    const slow = held();
    await page.route("**/send", (route) => slow.step().then(() => route.continue()));
    await press(page, "Send");
    await pasteFile(page.getByLabel("Message to the worker"), "next.png", PNG);
    await sees(page, "next.png");
    slow.release();
    await sees(page, "Since the start.");
    await page.getByRole("button", { name: "Remove next.png" }).waitFor();

    await page.goto(`${page.url()}/review`);
    await page.reload();
    await sees(page, "Since the start.");
    expect(await page.getByRole("region", { name: "Receipt" }).count()).toBe(0);
  });

  needs("gitea").describe("with a real Gitea", () => {
    const gitea = useGitea();

    test("an issue becomes a pull request, whose CI, reviews and rounds are shown", async () => {
      const adds = (name) => [write(name, "x\n"), say(`Added ${name}.`)];
      const { muster, library } = await makeWorld({ root: [...adds("a.txt"), ...adds("b.txt")] });
      const { api } = await gitea().host(muster);
      Object.assign(muster.env, { MUSTER_FORGE: "gitea", MUSTER_POLL: "0.2s" });
      const ci = (commit, state) =>
        api("colleague", "POST", `/statuses/${commit}`, { context: "unit tests", state });
      const headWith = (file) =>
        until(`${file} is pushed`, async () => {
          const [pull] = await api("owner", "GET", "/pulls");
          const files = pull && (await api("owner", "GET", `/contents?ref=${pull.head.sha}`));
          return files?.some(({ name }) => name === file) && pull.head.sha;
        });
      await ci(muster.git("rev-parse", "HEAD").trim(), "success");
      await api("owner", "POST", "/issues", { title: "Add a file", body: "Any file." });
      const { page, go } = await visit(await serve(muster));
      const notified = await watchNotifications(page);
      await go("new");
      await press(page, "An issue");
      await page.getByLabel("Its number or address").fill("1");
      await page.getByLabel("Check").fill("true");
      await page.getByLabel("Open a pull request").check();
      await press(page, "Start the run");
      const card = page.getByRole("region", { name: "Pull request" });
      await sees(card, "waiting for CI to start");
      await ci(await headWith("a.txt"), "failure");
      await sees(card, "Round 1");
      const head = await headWith("b.txt");
      await api("colleague", "POST", "/pulls/2/reviews", { event: "APPROVED", body: "" });
      await sees(card, "colleague approved");
      await ci(head, "success");
      await card
        .getByRole("listitem")
        .filter({ hasText: "unit tests" })
        .getByLabel("green")
        .waitFor();
      await sees(card, "Muster is not following it");
      await until("its end is told", async () => (await notified()).length > 0);

      await press(card, "Follow it until it is merged");
      await lacks(card, "Muster is not following it");
      await until("it is merged", () =>
        api("owner", "POST", "/pulls/2/merge", { Do: "merge" }).then(
          () => true,
          () => false,
        ),
      );
      await sees(card, "#2 merged");
      expect((await library.wait()).status).toBe("done");
      await lacks(page, "Land on main");
    });
  });
});
