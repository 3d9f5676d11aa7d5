/** How test runners, compilers and linters begin to tell of a failure. */
export const FAILURE =
  /\b(?:FAIL(?:ED|URE)?|ERROR|Traceback|panicked)\b|(?:Error|Exception)(?: \[\w+\])?:|\b(?:error|fatal|panic)(?:\[\w+\]| TS\d+)?:|^\s*(?:not ok|E {3}|[✖✗×●] |\d+:\d+\s+error |\S+:\d+:\d+: (?!warning|note))|^##\[error\]/;
