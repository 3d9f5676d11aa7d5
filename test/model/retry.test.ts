import { expect, test } from "vitest";
import { retryDelayMs } from "../../src/model/failure.ts";

const delay = (failure, tries, random = 0) => retryDelayMs(failure, tries, () => random);

test("a transient failure gets eight tries, with waits that double up to a cap", () => {
  const waits = [1, 2, 3, 4, 5, 6, 7, 8].map((tries) => delay({ kind: "transient" }, tries));
  expect(waits).toEqual([500, 1000, 2000, 4000, 8000, 16_000, 30_000, undefined]);
});

test("a rate limit is waited out for over a day, and then left to a person", () => {
  expect(delay({ kind: "rate-limit" }, 2000)).toBe(60_000);
  expect(delay({ kind: "rate-limit" }, 3000)).toBeUndefined();
});

test("chance shortens our own wait, and never the provider's", () => {
  expect(delay({ kind: "transient" }, 2, 1)).toBe(750);
  expect(delay({ kind: "rate-limit", retryAfterMs: 90_000 }, 2, 1)).toBe(90_000);
});

test("being told to wait no time does not make a busy loop", () => {
  expect(delay({ kind: "rate-limit", retryAfterMs: 0 }, 3)).toBe(2000);
});

test.each(["auth", "unknown-model", "overflow", "fatal"])("%s is not tried again", (kind) => {
  expect(delay({ kind, retryAfterMs: 10 }, 1)).toBeUndefined();
});
