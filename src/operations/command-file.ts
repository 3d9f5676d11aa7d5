import { fileURLToPath } from "node:url";

/** The `muster` command. The bundle is flat, so it lies beside whichever file holds this code. */
export const COMMAND_FILE = fileURLToPath(new URL("cli.js", import.meta.url));
