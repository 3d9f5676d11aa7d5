import { expect, test } from "vitest";
import { inStyle, styleOf } from "../../src/project/log-style.ts";

const SCOPED = ["fix(parser): read tabs", "feat(cli): add --all", "chore: release"];
const PATHS = ["src/parser/dates.ts", "test/dates.test.ts"];

test.each([
  [[], "fix the leap year", PATHS, "Fix the leap year"],
  [SCOPED, "Fix the leap year.", PATHS, "fix(parser): fix the leap year"],
  [SCOPED, "Explain dates", ["docs/dates.md"], "docs: explain dates"],
  [SCOPED, "parseDate takes a zone", ["lib/a.ts"], "feat: parseDate takes a zone"],
  [SCOPED, "perf(cli): Start sooner", PATHS, "perf(cli): start sooner"],
  [["net/http: close it", "os: open it"], "Retry", ["src/net/http/a.go"], "net/http: retry"],
  [["net/http: close it", "os: open it"], "Retry", PATHS, "dates: retry"],
  [["Added a thing.", "Fixed it."], "fix: leap years", PATHS, "Leap years."],
  [
    [],
    "Make the parser take leap years into account, which it has not done since it was written",
    PATHS,
    "Make the parser take leap years into account",
  ],
])("in a log of %j, the subject %j is reworded to match", (log, line, paths, subject) => {
  expect(inStyle(line, paths, styleOf(log))).toBe(subject);
});

test("trailers alone do not make a log one that has bodies", () => {
  expect(styleOf(["Fix it\n\nSigned-off-by: A <a@example.com>"]).hasBodies).toBe(false);
  expect(styleOf(["Fix it\n\nIt was broken."]).hasBodies).toBe(true);
});
