import { EXIT } from "./exit.ts";

/** From now on the first request to end aborts the signal, and a second Ctrl-C exits at once. */
export function catchInterrupts(): AbortSignal {
  const controller = new AbortController();
  process.on("SIGINT", () => {
    if (controller.signal.aborted) process.exit(EXIT.interrupted);
    controller.abort();
  });
  process.on("SIGTERM", () => controller.abort());
  process.on("SIGHUP", () => controller.abort());
  return controller.signal;
}
