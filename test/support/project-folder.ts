import { mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { writeFiles } from "./checkout.ts";
import { tempFolder } from "./temp.ts";

/** A folder with these files and no git. `{ to }` in place of a text makes a link. */
export function projectFolder(files) {
  const checkout = join(tempFolder(), "project");
  mkdirSync(checkout);
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(checkout, name)), { recursive: true });
    if (content.to) symlinkSync(content.to, join(checkout, name));
    else writeFiles(checkout, { [name]: content });
  }
  return checkout;
}
