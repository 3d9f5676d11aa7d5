import { makeLibrary } from "../support/library.ts";
import { call, type Scripts } from "../support/model-server.ts";
import { until } from "../support/muster.ts";

export const task = (id: string, more = {}) => ({
  id,
  title: `Part ${id}`,
  description: `Do part ${id}.`,
  ...more,
});

export const delegate = (...tasks: object[]) => call("delegate", { tasks });
export const inBackground = (...tasks: object[]) => call("delegate", { tasks, background: true });
export const send = (to: string, text: string) => call("send", { to, text });
export const count = (text: string, part: string) => text.split(part).length - 1;
export const taskIn = (run, id: string) => run.tasks.find((each) => each.id === id);
export const statusesIn = (run) => Object.fromEntries(run.tasks.map((t) => [t.id, t.status]));

/** The library, with what a test of several agents asks of it. */
export async function makeTeam(scripts: Scripts, files?: Record<string, string>) {
  const library = await makeLibrary(scripts, files);
  const { model, muster, git } = library;
  const reaches = (id: string, status: string) =>
    until(`${id} is ${status}`, async () => taskIn(await muster.status(), id)?.status === status);
  return {
    ...library,
    reaches,
    called: (who: string, times = 1) =>
      until(`${who} has been called`, () => model.of(who).length >= times),
    /** A step that answers only once another task has this status, which fixes the order. */
    once: (id: string, status: string, answer) => () => reaches(id, status).then(() => answer),
    heard: (who: string) => model.of(who).at(-1)?.heard ?? "",
    filesOn: (ref: string) => git("ls-tree", "-r", "--name-only", ref).split("\n"),
  };
}
