import { expect, test } from "vitest";
import { failingPartOf } from "../../src/forge/ci-log.ts";

const noise = (word, count = 500) => Array.from({ length: count }, (_, at) => `${word} ${at}`);
const stamped = (lines, stream = "") =>
  lines.map((line) => `2026-03-01T09:15:02.1234567Z ${stream}${line}`).join("\r\n");
const section = (name, ...lines) => [
  `\x1b[0Ksection_start:1772356502:${name}\r\x1b[0K\x1b[36;1m${name}\x1b[0;m`,
  ...lines,
  `section_end:1772356509:${name}\r\x1b[0K`,
];

const RUNNERS = {
  "GitHub Actions": (output) =>
    stamped([
      ...["##[group]Run npm ci", "##[endgroup]", "error: EARLIER", ...noise("EARLIER")],
      ...["##[group]Run make test", "\x1b[36;1mmake test\x1b[0m", "##[endgroup]", ...output],
      "##[error]Process completed with exit code 2.",
      ...["Post job cleanup.", ...noise("LATER")],
    ]),
  "Gitea Actions": (output) =>
    stamped([
      ...["⭐ Run Main npm ci", "error: EARLIER", "  ✅  Success - Main npm ci"],
      ...["⭐ Run Main make test", ...output, "  ❌  Failure - Main make test"],
      ...["exitcode '2': failure", ...noise("LATER"), "🏁  Job failed"],
    ]),
  GitLab: (output) => gitlab(output).join("\n"),
  "GitLab with times": (output) => stamped(gitlab(output), "01O "),
};

function gitlab(output) {
  return [
    ...section("get_sources", "error: EARLIER", ...noise("EARLIER")),
    ...section("step_script", "\x1b[32;1m$ make test\x1b[0;m", ...output),
    ...section("upload_artifacts_on_failure", ...noise("LATER")),
    "\x1b[31;1mERROR: Job failed: exit code 2\x1b[0;m",
  ];
}

test.each(Object.keys(RUNNERS))("of a log from %s, only the step that failed is given", (name) => {
  const output = [...noise("ok"), "\x1b[31mnot ok 7 - adds\x1b[0m", "  actual: -1", ...noise("ok")];
  const part = failingPartOf(RUNNERS[name](output), 2000);
  expect(part).toContain("\nnot ok 7 - adds\n  actual: -1\n");
  expect(part).toContain("ok 499");
  expect(part).not.toMatch(/EARLIER|LATER|2026-|section_|[^\P{Cc}\n]/u);
  expect(part.length).toBeLessThan(2100);
});

test.each([
  " FAIL  test/sum.test.ts > adds",
  "  ● sum › adds",
  "E       assert -1 == 5",
  "--- FAIL: TestAdds (0.00s)",
  "thread 'adds' panicked at src/lib.rs:9:5:",
  "error[E0308]: mismatched types",
  "src/sum.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
  "  3:7  error  'x' is never used  no-unused-vars",
  "sum.py:1:8: F401 `os` imported but unused",
  "[ERROR] SumTest.adds:9 expected: <5> but was: <-1>",
  "AssertionError [ERR_ASSERTION]: -1 == 5",
])("%j is found in the middle of a long log of any runner", (line) => {
  expect(failingPartOf([...noise("ok"), line, ...noise("ok")].join("\n"), 1000)).toContain(line);
});

test("a short log is given whole, with a progress bar as it ended", () => {
  expect(failingPartOf("build\n10%\r50%\r100%\nKilled\n", 1000)).toBe("build\n100%\nKilled");
});

test("a huge log of failures gives its first ones and its end", () => {
  const part = failingPartOf(
    `${noise("error:", 200_000).join("\n")}\n${"x".repeat(1e5)}\nend`,
    3000,
  );
  expect(part).toMatch(/^error: 0\n.*\[…\].*\nend$/s);
  expect(part.length).toBeLessThan(3100);
});
