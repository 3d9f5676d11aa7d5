import { MusterError } from "../../errors.ts";
import { work } from "../../operations/work.ts";
import { oneLine } from "../../printable.ts";
import { clock } from "../../views/quantities.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, screenOf } from "../invocation.ts";

/** The first signal hands the work over at the end of each step, and a second at once. */
export default async function worker(
  invocation: Invocation,
  { jobs = "8" }: { jobs?: string },
): Promise<number> {
  if (!/^[1-9]\d{0,3}$/.test(jobs)) {
    throw new MusterError(
      "input",
      `--jobs cannot be ${JSON.stringify(jobs)}. It takes a whole number from 1.`,
    );
  }
  const [leave, abort] = [new AbortController(), new AbortController()];
  const onNews = (text: string): void =>
    screenOf(invocation).lines([`${clock(Date.now())}  ${oneLine(text)}`]);
  for (const signal of ["SIGTERM", "SIGINT"]) {
    process.on(signal, () => {
      if (leave.signal.aborted) return abort.abort();
      onNews("Handing over at the end of each step. Signal again to drop the steps.");
      leave.abort();
    });
  }
  await work(invocation.cwd, invocation.env, {
    slots: Number(jobs),
    leave: leave.signal,
    abort: abort.signal,
    onNews,
  });
  return EXIT.ok;
}
