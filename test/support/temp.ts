import { mkdtempSync, realpathSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";

/** macOS's own temp folder takes half of what a socket's path may have. */
const PARENT = process.platform === "darwin" ? "/tmp" : tmpdir();

/** A new folder that is removed when the test ends. */
export function tempFolder() {
  const folder = realpathSync(mkdtempSync(join(PARENT, "muster-test-")));
  // A process in the background, such as a notifier, may write there for a moment longer.
  const remove = () => rm(folder, { recursive: true, force: true });
  onTestFinished(() => vi.waitFor(remove, { timeout: 20_000, interval: 200 }));
  return folder;
}
