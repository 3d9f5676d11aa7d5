import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/checkout.ts";
import { makeMuster } from "../support/muster.ts";

export const PROMPT = ["prompt"];

/** `makeMuster`, with the stand-in as `claude`. It takes one list of steps for each of its starts. */
export function withStandIn(...script: string[][][]) {
  const muster = makeMuster();
  const { HOME, PATH } = muster.env;
  writeFiles(HOME, {
    "bin/claude": '#!/bin/sh\nexec node "$HOME/bin/stand-in.mjs" "$@"\n',
    "bin/stand-in.mjs": readFileSync(new URL("stand-in.mjs", import.meta.url)),
    ".claude/script.json": JSON.stringify(script),
    ".claude/starts.jsonl": "",
  });
  chmodSync(join(HOME, "bin/claude"), 0o755);
  muster.env.PATH = `${join(HOME, "bin")}:${PATH}`;
  const starts = () =>
    muster
      .read(join(HOME, ".claude/starts.jsonl"))
      .split("\n")
      .flatMap((line) => (line ? JSON.parse(line) : []));
  return { ...muster, starts };
}

export const inPane = (...more: string[]) => ["run", "Greet", "--agent", "pane:claude", ...more];
