import { dirname, join } from "node:path";

/** The `muster` command. The bundle is flat, so it lies beside whichever file holds this code. */
export const COMMAND_FILE = join(dirname(import.meta.filename), "cli.js");
