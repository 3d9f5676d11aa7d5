import { renameSync } from "node:fs";
import { expect } from "vitest";
import { bash, call, hang, say, write } from "../support/model-server.ts";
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

const QUICK = { review: false, check: ["true"] };
const task = (id, more) => ({ id, title: `Part ${id}`, description: "Do it.", ...more });
const ask = (question, more) => call("ask", { question, ...more });
const toThinker = (question) => ask(question, { to: "product-thinker" });

describe("the board says only what is so", () => {
  useBrowser();

  test("a done run names its failed child, whose resume does not amend the ask", async () => {
    const scripts = {
      root: [call("delegate", { tasks: [task("a")] }), say("Done without it.")],
      a: [call("give_up", { reason: "No way." }), write("a.txt", "a\n")],
    };
    const { page, go, run, library, model, muster } = await openBoard(scripts, "Two parts", {
      check: ["true"],
    });
    expect(await library.wait({ run })).toMatchObject({ status: "done", unfinished: 1 });
    await go("");
    await sees(page.locator(".run-row"), "1 task did not finish");
    expect(await page.locator(".run-row .badge").getAttribute("class")).toContain("warn");
    await press(page, "Two parts", "link");
    await page.locator(".note").getByRole("link", { name: "a", exact: true }).click();
    await press(page, "Resume");
    await until("its work is on the branch", async () => (await library.status()).branch);
    expect(await library.wait({ run })).toMatchObject({ status: "done", unfinished: 0 });
    expect(muster.git("show", `muster/${run}:a.txt`)).toBe("a");
    expect(model.of("review:root").at(-1).brief).not.toContain("amended");
  });

  test("after its supervisor is killed, no task of a run is running", async () => {
    const { muster, model } = await makeWorld({ root: [bash("sleep 60")] });
    const running = muster.start(["run", "Think"]);
    const { page, go } = await visit(await serve(muster));
    await until("it is at work", () => model.of("root")[0]);
    await go("");
    await page.locator(".run-row").click();
    await page.locator(".node").getByLabel("Running").waitFor();
    await running.kill();
    await page.locator(".node").getByLabel("Interrupted").waitFor();
    await press(page, "Transcript", "link");
    await sees(page, "sleep 60");
    expect(await page.getByRole("img", { name: "Running" }).count()).toBe(0);
    expect((await muster.json(["status", "--all"])).runs[0].status).toBe("interrupted");
  });

  test("Land names the current branch, and goes once git has merged or squashed the work", async () => {
    const { page, go, run, library, muster } = await openBoard(
      { root: [write("a.txt", "a\n")] },
      "Add",
      QUICK,
    );
    await library.wait({ run });
    await go(`runs/${run}`);
    await sees(page, "Land on main");
    renameSync(muster.top, `${muster.top}-moved`);
    await sees(page, "has been moved or deleted");
    await lacks(page, "Open a pull request");
    renameSync(`${muster.top}-moved`, muster.top);
    await sees(page, "Land on main");
    muster.git("switch", "-qc", "other");
    await sees(page, "Land on other");
    await expect(library.land({ run, onto: "main" })).rejects.toThrow(
      "now on other, and not on main",
    );
    muster.git("switch", "-q", "main");
    muster.git("merge", "-q", `muster/${run}`);
    await sees(page, "landed on main");
    await lacks(page, "Land on");
    muster.git("reset", "-q", "--hard", "HEAD^");
    await lacks(page, "landed on main");

    await go("");
    await sees(page, "not landed");
    muster.git("merge", "-q", "--squash", `muster/${run}`);
    muster.git("commit", "-qm", "Mine");
    await sees(page, "landed on main");
  });

  test("when a follow-up is stopped, the work that passed can still be read and landed", async () => {
    const root = [write("a.txt", "a\n"), say("Done."), write("b.txt", "b\n"), hang];
    const { page, go, run, library, muster, model } = await openBoard({ root }, "Add", QUICK);
    await library.wait({ run });
    await go(`runs/${run}`);
    await page.getByLabel("Message to the worker").fill("And another");
    await press(page, "Send");
    await until("it is at work", () => model.of("root")[3]);
    await press(page, "Stop");
    await press(page, "Review", "link");
    await sees(page, "the changes below are unchecked");
    await press(page, "The earlier work");
    await sees(page, "Receipt of the earlier work");
    await sees(page.getByRole("region", { name: "Changes" }), "1 file, +1 -0");
    await expect(library.land({ run })).rejects.toThrow("--earlier");
    await press(page, "Land the earlier work on main");
    await sees(page, "earlier work landed on main");
    expect(muster.git("ls-files", "*.txt")).toBe("a.txt");
  });

  test("of two who answer at once, the second is told, and no thanks stay over the next question", async () => {
    const next = held(toThinker("Which font?"));
    const root = [toThinker("Which colour?"), next.step];
    const board = await openBoard({ root }, "Use the key SECRET-KEY");
    const other = await visit(board);
    const [first, second] = [board.page, other.page];
    const replies = [];
    first.on("response", (reply) => reply.url().endsWith("/inbox") && replies.push(reply.text()));
    for (const [page, colour] of [
      [first, "Teal"],
      [second, "Red"],
    ]) {
      await page.goto(board.productThinkerUrl);
      await page.getByLabel("Your answer").fill(colour);
    }
    const slow = held();
    await second.route("**/answer", async (route) => {
      await slow.step();
      await route.continue();
    });
    await press(second, "Answer");
    await press(first, "Answer");
    await sees(first, "Thank you");
    await sees(second, "No questions right now");
    slow.release();
    await sees(second.getByRole("alert"), "Your answer did not count");
    await sees(second, "Your answer: Red");
    expect(await second.getByText("Thank you").count()).toBe(0);

    next.release();
    await sees(first, "Which font?");
    expect(await first.getByText("Thank you").count()).toBe(0);
    expect((await Promise.all(replies)).join()).toMatch(/^(?!.*SECRET-KEY).*Which font/s);
  });

  test("a failed refresh is told of in plain words, and is tried again by itself", async () => {
    const work = held(say("All done here."));
    const { page, go, run, library } = await openBoard({ root: [work.step] }, "Think", QUICK);
    await go(`runs/${run}`);
    await sees(page, "Running");
    await page.route(`**/runs/${run}`, (route) => route.fulfill({ status: 502, body: "<h1>Bad" }));
    work.release();
    await library.wait({ run });
    await sees(page.getByRole("status"), /may be out of date.*Muster cannot be reached/);
    await page.unrouteAll();
    await sees(page, "All done here.");
    await lacks(page, "may be out of date");
  });

  test("a good link outlives a network error, and an open page says when it is replaced", async () => {
    const { page, url, own, muster } = await openBoard({ root: [ask("Which?")] }, "Think");
    const relay = await relayTo(url);
    own.add(new URL(relay.url).origin);
    await page.route("**/api/**", (route) => route.abort());
    await page.goto(relay.url);
    await sees(page, "Muster cannot be reached");
    await page.unrouteAll();
    await page.reload();
    await page.getByLabel("Your answer").fill("Half an answer");

    const renewed = await serve(muster, ["--new-tokens"]);
    await sees(page, "This link has been replaced");
    await page.goto(new URL(new URL(renewed.url).search, relay.url).href);
    expect(await page.getByLabel("Your answer").inputValue()).toBe("Half an answer");
  });

  test("commands, paths and plain answers keep every character", async () => {
    const plain = [
      "2*3*4 and 2**3**4, __init__.py, rm *.js *.ts, a[0](x), ~/a~ and C:\\dir\\_x &amp;  two",
      "# a comment\n1986. A year",
      "- old\n+ new",
      "> out.txt",
      "echo `date` <b>",
    ];
    const command = "echo  '**a**'\t\u202egnp.sh\u200b \u2764\ufe0f a\ufe01 \\\n  ```\n  done \n";
    const link = "[https://a.example](https://b.example)";
    const root = [ask([...plain, link].join("\n\n")), bash(command)];
    const { page, go } = await openBoard({ root }, "Think", { hold: ["echo *"] });
    await go("inbox");
    const shown = await page.locator(".prose").textContent();
    expect(shown.replace(/\s/g, "")).toBe(
      `${plain.join("").replace(/\s/g, "")}https://a.example(https://b.example)`,
    );
    await page.getByLabel("Your answer").fill("Yes");
    await press(page, "Answer");
    expect(await page.locator("pre.command").textContent()).toBe(
      command
        .replace("\u202e", "\\u202e")
        .replace("\u200b", "\\u200b")
        .replace("\ufe01", "\\ufe01"),
    );
  });

  test("a message is in sight until it is read, and reaches a pending task once", async () => {
    const first = held(say("Done."));
    const tasks = [task("a"), task("b", { after: ["a"] })];
    const scripts = { root: [call("delegate", { tasks })], a: [first.step] };
    const { page, go, run, library, model } = await openBoard(scripts, "Two parts", QUICK);
    await until("the plan is made", () => model.of("a")[0]);
    await go(`runs/${run}/tasks/b`);
    await page.getByLabel("Message to the worker").fill("Use TABS\nin every file");
    await press(page, "Send");
    const sent = page.getByRole("list", { name: "Your messages" });
    await sees(sent, "sent, and not read yet");
    await sees(sent, "in every file");
    first.release();
    await library.wait({ run });
    const { brief, heard } = model.of("b").at(-1);
    expect(`${brief}${heard.replace(brief, "")}`.match(/Use TABS/g)).toHaveLength(1);
    await go(`runs/${run}`);
    await sees(sent, "You, to b · read");
  });

  test("an answer on a board that has no key leaves word of why the run waits", async () => {
    const { muster, model } = await makeWorld({ root: [ask("Which?"), say("Done.")] });
    const withKey = { env: { OPENROUTER_API_KEY: "dummy" } };
    await muster.json(["run", "Think", "--model", "openrouter/a/b", "--no-review"], 4, withKey);
    const { page, go } = await visit(await serve(muster));
    await go("inbox");
    await page.getByLabel("Your answer").fill("That one");
    await press(page, "Answer");
    await sees(page, "OPENROUTER_API_KEY");
    await press(page, "retry");
    await sees(page.getByRole("alert"), /This board was started without.*muster answer/s);
    const [{ id }] = await muster.json(["inbox"]);
    await muster.json(["answer", id, "retry"], 0, withKey);
    expect((await muster.json(["wait"])).status).toBe("done");
    expect(model.of("root").at(-1).heard).toContain("That one");
  });

  test("the demo's board offers no ask and no message, and refuses them", async () => {
    const { muster } = await makeWorld({});
    const { output } = muster.start(["demo", "--web"]);
    const [url] = await until("it is served", () => /http\S+/.exec(output.stdout + output.stderr));
    const { page, go } = await visit({ url });
    await go("new");
    await sees(page, "The demo takes no asks");
    await go("");
    await press(page, "Fix the leap year", "link");
    await sees(page, "takes no messages");
    const headers = { authorization: `Bearer ${new URL(url).searchParams.get("token")}` };
    const { runs } = await (await fetch(new URL("/api/home", url), { headers })).json();
    const body = JSON.stringify({ checkout: runs[0].checkout, ask: "More", text: "More" });
    for (const route of ["/api/runs", `/api/runs/${runs[0].run}/tasks/root/send`])
      expect((await fetch(new URL(route, url), { method: "POST", headers, body })).status).toBe(
        409,
      );
  });
});
