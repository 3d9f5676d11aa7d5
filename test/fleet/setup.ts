import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startModel } from "../support/model-server.ts";
import { makeMuster, until } from "../support/muster.ts";

/** A checkout whose store is at `url`, a bare remote, a scripted model, and a way to start workers. */
export async function makeFleet(url, scripts) {
  const world = makeMuster();
  const { root, env, git, json, start } = world;
  env.MUSTER_DATABASE_URL = url;
  const remote = join(root, "remote.git");
  git("init", "-q", "--bare", remote);
  const model = await startModel(scripts);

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
  const plan = (tasks) => {
    const file = join(root, "plan.json");
    const filled = tasks.map((task) => ({
      title: `Part ${task.id}`,
      description: "Do it.",
      ...task,
    }));
    writeFileSync(file, JSON.stringify({ tasks: filled }));
    return ["--plan", file];
  };
  const events = async () => {
    const { stdout } = await world.muster(["log", "--json"]);
    return stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  };
  return { ...world, remote, model, worker, flags, detach, plan, events };
}
