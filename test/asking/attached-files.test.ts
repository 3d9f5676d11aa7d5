import { execFileSync } from "node:child_process";
import { symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { attachablesOfClient, readAttachments } from "../../src/operations/attached-files.ts";
import { IMAGES, WIDE_PNG } from "../support/images.ts";
import { tempFolder } from "../support/temp.ts";

const given = (bytes, name = "a") => ({ name, bytes: Buffer.from(bytes) });

test("text is the same however it was saved, and an image is known by its bytes", async () => {
  const files = [given("\uFEFFa\r\nb\r\n", "../my\nlog.txt"), given(IMAGES["image/gif"], "a.txt")];
  expect(await readAttachments(files, "/")).toEqual([
    { name: "my_log.txt", mediaType: "text/plain", bytes: Buffer.from("a\nb\n") },
    { name: "a.txt", mediaType: "image/gif", bytes: IMAGES["image/gif"] },
  ]);
});

test("what cannot be attached is refused with its cause and the limits", async () => {
  const folder = tempFolder();
  execFileSync("mkfifo", [join(folder, "pipe")]);
  writeFileSync(join(folder, "huge"), "");
  truncateSync(join(folder, "huge"), 5e9);
  const causes = [
    ["missing", "no such file"],
    [".", "a folder"],
    ["pipe", "a pipe"],
    ["huge", "5000000000 bytes"],
    [given("%PDF-1.4"), "a PDF"],
    [given([0xc3, 0x28]), "not UTF-8"],
    [given(WIDE_PNG), "9000 by 1 pixels"],
    [given(IMAGES["image/png"].subarray(0, 40)), "damaged"],
  ];
  for (const [file, cause] of causes) {
    const message = expect.stringMatching(`${cause}.*1 MiB.*3.75 MB`);
    await expect(readAttachments([file], folder)).rejects.toMatchObject({ kind: "input", message });
  }
  await expect(readAttachments(Array(21).fill("missing"), folder)).rejects.toThrow("is 20");
  const large = Array(16).fill(given("x".repeat(1e6)));
  await expect(readAttachments(large, folder)).rejects.toThrow("is 15 MB");
});

test("an MCP client attaches bytes, or paths that stay within the checkout", async () => {
  const [cwd, other] = [tempFolder(), tempFolder()];
  const context = { cwd, checkout: async () => cwd };
  for (const folder of [cwd, other]) writeFileSync(join(folder, "a"), "");
  symlinkSync(join(other, "a"), join(cwd, "link"));
  expect(await attachablesOfClient(context, ["a", { name: "b", base64: "aGk=" }])).toEqual([
    "a",
    given("hi", "b"),
  ]);
  await expect(attachablesOfClient(context, ["link"])).rejects.toThrow("outside the checkout");
});
