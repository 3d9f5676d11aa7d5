import { expect, onTestFinished } from "vitest";
import { startModel } from "./model-server.ts";
import { builtCli, makeMuster, until } from "./muster.ts";
import { openTerminal } from "./terminal.ts";

/** Types `muster run` into a shell, in which `m` is the command and then prints its exit code. */
export async function runInTerminal(scripts, rest = "", files?: object) {
  const model = await startModel(scripts);
  const checkout = makeMuster(files);
  const terminal = openTerminal(checkout);
  onTestFinished(terminal.close);
  const { keys, screen } = terminal;
  const sees = (pattern) =>
    until(pattern, () => pattern.test(screen())).catch(() => expect(screen()).toMatch(pattern));
  const flags = `--model ${model.name} --base-url ${model.url} --no-review --sandbox off`;
  keys(`m() { node ${builtCli()} "$@"; echo "exit $?"; }; m run Paint ${flags} ${rest}`, "Enter");
  return { ...checkout, ...terminal, model, sees };
}

/** A step of a script that gives its answer once `release` has been called. */
export function held(answer) {
  let release: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  return { step: () => released.then(() => answer), release };
}
