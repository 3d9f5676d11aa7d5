// A real board over real runs, in Chromium. Only the model is scripted.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { openMuster } from "../../src/index.ts";
import { startModel } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";
import { launchChromium } from "./chromium.mjs";

let browser: Browser;

/** One browser for the tests of the enclosing suite. */
export function useBrowser() {
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser?.close());
}

/** A checkout whose user's own settings name the scripted model, so that the board can start runs. */
export async function makeWorld(scripts, files = undefined, sandbox = "off") {
  const model = await startModel(scripts);
  const muster = makeMuster(files);
  const own = { MUSTER_MODEL: model.name, MUSTER_BASE_URL: model.url, MUSTER_SANDBOX: sandbox };
  Object.assign(muster.env, own);
  const library = await openMuster({ cwd: muster.top, env: muster.env });
  onTestFinished(() => library.close());
  return { model, muster, library };
}

export async function serve(muster, flags = [], options = {}) {
  const command = muster.start(["web", "--port", "0", "--json", ...flags], options);
  await until("the board is served", () => command.output.stdout.includes("}"));
  return JSON.parse(command.output.stdout);
}

/** A browser that fails the test on a script error or an outside request. */
export async function visit(board) {
  const context = await browser.newContext();
  const faults = [];
  context.setDefaultTimeout(30_000);
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on(
    "console",
    (message) => /Content.Security/i.test(message.text()) && faults.push(message.text()),
  );
  const own = new Set([new URL(board.url).origin]);
  context.on("request", (request) => {
    if (!own.has(new URL(request.url()).origin)) faults.push(request.url());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const page = await context.newPage();
  return { ...board, context, own, page, go: (place) => page.goto(`${board.url}#/${place}`) };
}

/** A board with one run, which has started. */
export async function openBoard(scripts, ask, settings = {}, files = undefined) {
  const world = await makeWorld(scripts, files);
  const [board, { run }] = await Promise.all([
    serve(world.muster),
    world.library.start({ ask, settings }),
  ]);
  return { ...world, ...(await visit(board)), run };
}

/** The board's link by way of a port of its own, whose connections can be cut. */
export async function relayTo(link) {
  const sockets = new Set();
  let isCut = false;
  const server = createServer((near) => {
    if (isCut) return near.destroy();
    const far = connect(Number(new URL(link).port), "127.0.0.1");
    for (const socket of [near, far]) sockets.add(socket.on("error", () => {}));
    near.pipe(far).pipe(near);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  const mend = () => {
    isCut = false;
  };
  onTestFinished(() => {
    cut();
    server.close();
  });
  return { url: link.replace(/:\d+/, `:${server.address().port}`), cut, mend };
}

/** A step that the model holds back until `release` is called. */
export function held(answer) {
  const gate = { release: () => {} };
  const released = new Promise((resolve) => {
    gate.release = () => resolve(answer);
  });
  return { step: () => released, release: gate.release };
}

export const sees = (page, text) => page.getByText(text).first().waitFor();
export const press = (page, name, role = "button") =>
  page.getByRole(role, { name }).first().click();

export const lacks = (page, text) => page.getByText(text).first().waitFor({ state: "detached" });

/** As a paste from the clipboard gives it to the page. */
export function pasteFile(field, name, bytes) {
  const paste = (element, [name, numbers]) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(numbers)], name, { type: "image/png" }));
    element.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  };
  return field.evaluate(paste, [name, [...bytes]]);
}
