import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openMuster } from "../../src/index.ts";
import { work } from "../../src/operations/work.ts";
import { makeCheckout } from "../support/checkout.ts";
import { startModel } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";

/** Gives a checkout the store at `url`, a bare remote and a scripted model. */
async function equip({ root, env, git }, url, scripts) {
  env.MUSTER_DATABASE_URL = url;
  const remote = join(root, "remote.git");
  git("init", "-q", "--bare", remote);
  const planFile = (tasks) => {
    const file = join(root, "plan.json");
    const filled = tasks.map((task) => ({
      title: `Part ${task.id}`,
      description: "Do it.",
      ...task,
    }));
    writeFileSync(file, JSON.stringify({ tasks: filled }));
    return file;
  };
  return { remote, planFile, model: await startModel(scripts) };
}

/** The built command in a checkout, and a way to start workers as processes. */
export async function makeFleet(url, scripts) {
  const world = makeMuster();
  const { root, env, json, start } = world;
  const { remote, planFile, model } = await equip(world, url, scripts);

  /** Each name is a machine of its own, which cannot see the checkout's home. */
  const worker = async (name, jobs = 4) => {
    const home = join(root, name);
    const started = start(["worker", "--jobs", `${jobs}`], {
      cwd: env.HOME,
      env: { MUSTER_HOME: home },
    });
    await until(`${name} is working`, () => started.output.stdout.includes("Working as"));
    return { ...started, home };
  };
  const flags = [...model.flags, "--remote", remote];
  const detach = (...more) => json(["run", "Do it", ...flags, "--detach", ...more]);
  const plan = (tasks) => ["--plan", planFile(tasks)];
  const events = async () => {
    const { stdout } = await world.muster(["log", "--json"]);
    return stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  };
  return { ...world, remote, model, worker, detach, plan, events };
}

/** The same through the library, with every machine in this process, which starts much sooner. */
export async function makeFleetInProcess(url, scripts = {}) {
  const checkout = makeCheckout();
  const { root, top, env } = checkout;
  const { remote, planFile, model } = await equip(checkout, url, scripts);

  /** The library as the machine `name` has it. */
  const on = async (name) => {
    const opened = await openMuster({ cwd: top, env: { ...env, MUSTER_HOME: join(root, name) } });
    onTestFinished(() => opened.close());
    return opened;
  };
  const worker = async (name, { slots = 4, more = {} } = {}) => {
    const home = join(root, name);
    const news = [];
    const ending = new AbortController();
    const options = { leave: ending.signal, abort: ending.signal, slots };
    const working = work(
      env.HOME,
      { ...env, ...more, MUSTER_HOME: home },
      { ...options, onNews: (text) => news.push(text) },
    );
    const end = () => {
      ending.abort();
      return working;
    };
    onTestFinished(end);
    const isWorking = () => news.some((text) => text.startsWith("Working as"));
    await Promise.race([working, until(`${name} is working`, isWorking)]);
    return { home, news, end };
  };
  const muster = await on("origin");
  const settings = {
    model: model.name,
    base_url: model.url,
    remote,
    review: false,
    sandbox: "off",
  };
  const start = (more = {}) => muster.start({ ask: "Do it", settings: { ...settings, ...more } });
  const notices = async (target = undefined) => {
    const found = [];
    for await (const event of muster.log({ target }))
      if (event.kind === "notice") found.push(event.text);
    return found;
  };
  /** Makes the remote unreachable, until the function that it gives is called. */
  const loseRemote = () => {
    renameSync(remote, `${remote}-away`);
    return () => renameSync(`${remote}-away`, remote);
  };
  return { ...checkout, remote, planFile, model, on, worker, muster, start, notices, loseRemote };
}
