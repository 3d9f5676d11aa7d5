#!/usr/bin/env node
// A stand-in for `gh` that keeps one repository's pull requests in the file named by GH_STATE.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";

const text = { type: "string" };
const flag = { type: "boolean" };
const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    head: text,
    base: text,
    title: text,
    state: text,
    json: text,
    "body-file": text,
    draft: flag,
    undo: flag,
    version: flag,
  },
});
const file = process.env.GH_STATE;
const pulls = existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : [];
const [, verb, url] = positionals;
const body = values["body-file"] === "-" ? readFileSync(0, "utf8") : undefined;
const named = pulls.find((pull) => pull.url === url);

if (verb === "list") console.log(JSON.stringify(pulls.filter(({ head }) => head === values.head)));
if (verb === "edit") named.body = body;
if (verb === "ready") named.isDraft = values.undo === true;
if (verb === "create") {
  const { head, base, title, draft = false } = values;
  pulls.push({
    url: `https://example.com/pull/${pulls.length + 1}`,
    head,
    base,
    title,
    body,
    isDraft: draft,
  });
  console.log(pulls.at(-1).url);
}
writeFileSync(file, JSON.stringify(pulls));
