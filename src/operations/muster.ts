import { MusterError } from "../errors.ts";
import type { Operations } from "../views/api.ts";
import type { Operation } from "./context.ts";
import type { Opened } from "./open.ts";

/** The keys that say what a call is about, and what each takes. */
const SUBJECTS = {
  run: "a run",
  task: "<run>/<task>",
  target: "a run, or <run>/<task>",
};
type Subject = keyof typeof SUBJECTS;

/** The operations as methods. Each one's code is loaded when it is first called. */
export function musterOf({ context, track, close }: Opened): Operations {
  const method =
    <Output, Extra extends unknown[]>(
      load: () => Promise<Operation<unknown, Promise<Output>, Extra>>,
      subject?: Subject,
    ) =>
    async (input?: object, ...extra: Extra): Promise<Output> => {
      if (subject) requireNamedBy(subject, input);
      return track(load().then((operation) => operation.run(context, input, ...extra)));
    };
  return {
    start: method(async () => (await import("./start.ts")).start),
    preview: method(async () => (await import("./start.ts")).preview),
    backlog: method(async () => (await import("./backlog/backlog.ts")).backlog),
    previewBacklog: method(async () => (await import("./backlog/backlog.ts")).previewBacklog),
    resume: method(async () => (await import("./steer.ts")).resume, "run"),
    send: method(async () => (await import("./steer.ts")).send, "task"),
    stop: method(async () => (await import("./steer.ts")).stop, "target"),
    advance: method(async () => (await import("./steer.ts")).advance, "task"),
    wait: method(async () => (await import("./follow.ts")).wait, "run"),
    status: method(async () => (await import("./inspect.ts")).status, "run"),
    board: method(async () => (await import("./inspect.ts")).board),
    diff: method(async () => (await import("./diff.ts")).diff, "target"),
    path: method(async () => (await import("./path.ts")).path, "task"),
    discard: method(async () => (await import("./discard.ts")).discard, "run"),
    inbox: method(async () => (await import("./decisions.ts")).inbox),
    answer: method(async () => (await import("./decisions.ts")).answer),
    mode: method(async () => (await import("./decisions.ts")).mode),
    report: method(async () => (await import("./panes.ts")).report),
    watch: method(async () => (await import("./panes.ts")).watch),
    update: method(async () => (await import("./update.ts")).update, "run"),
    land: method(async () => (await import("./land.ts")).land, "run"),
    verify: method(async () => (await import("./verify.ts")).verify),
    rules: method(async () => (await import("./rules.ts")).rules),
    skills: method(async () => (await import("./skills.ts")).skills),
    gc: method(async () => (await import("./gc.ts")).gc),
    async *log(input, signal) {
      requireNamedBy("target", input);
      yield* (await import("./follow.ts")).log.run(context, input, signal);
    },
    close,
  };
}

/** A call that names no run acts on the newest, so one named under another key is not ignored. */
function requireNamedBy(subject: Subject, input: unknown): void {
  const given = Object.keys(SUBJECTS).filter((key) => Object(input)[key] !== undefined);
  // What `send` returns has a task beside its run, and can be passed on to `wait`.
  if (subject === "run" && given.includes("run")) return;
  const other = given.find((key) => key !== subject);
  if (other === undefined) return;
  const text = `This call takes no \`${other}\`. Give \`${subject}\` alone, as ${SUBJECTS[subject]}.`;
  throw new MusterError("input", text);
}
