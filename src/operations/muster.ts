import type { Muster } from "../views/api.ts";
import type { Operation } from "./context.ts";
import type { Opened } from "./open.ts";

/** The operations as methods. Each one's code is loaded when it is first called. */
export function musterOf({ context, track, close }: Opened): Muster {
  const method =
    <Output, Extra extends unknown[]>(
      load: () => Promise<Operation<unknown, Promise<Output>, Extra>>,
    ) =>
    (input?: unknown, ...extra: Extra): Promise<Output> =>
      track(load().then((operation) => operation.run(context, input, ...extra)));
  return {
    start: method(async () => (await import("./start.ts")).start),
    preview: method(async () => (await import("./start.ts")).preview),
    resume: method(async () => (await import("./steer.ts")).resume),
    send: method(async () => (await import("./steer.ts")).send),
    stop: method(async () => (await import("./steer.ts")).stop),
    advance: method(async () => (await import("./steer.ts")).advance),
    wait: method(async () => (await import("./follow.ts")).wait),
    status: method(async () => (await import("./inspect.ts")).status),
    board: method(async () => (await import("./inspect.ts")).board),
    diff: method(async () => (await import("./inspect.ts")).diff),
    inbox: method(async () => (await import("./decide.ts")).inbox),
    answer: method(async () => (await import("./decide.ts")).answer),
    mode: method(async () => (await import("./mode.ts")).mode),
    report: method(async () => (await import("./report.ts")).report),
    watch: method(async () => (await import("./watch.ts")).watch),
    land: method(async () => (await import("./land.ts")).land),
    rules: method(async () => (await import("./rules.ts")).rules),
    gc: method(async () => (await import("./gc.ts")).gc),
    async *log(input, signal) {
      yield* (await import("./follow.ts")).log.run(context, input, signal);
    },
    close,
  };
}
