import { init as initCheckout } from "../../operations/init.ts";
import { oneLine } from "../../printable.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";
import { type Field, renderFields } from "../render/fields.ts";
import { commandFields } from "../render/origins.ts";

export default async function init(invocation: Invocation): Promise<number> {
  const { cwd, env } = invocation;
  show(invocation, await initCheckout({ cwd, env }), ({ file, created, origins }, page) => {
    const fields: Field[] = [
      ...commandFields(origins, page),
      ["Next", [page.style.cyan('muster run "..."')]],
    ];
    return [
      created
        ? `Wrote ${oneLine(file)}`
        : `${oneLine(file)} is already there, and was left as it is.`,
      ...renderFields(fields, page),
    ];
  });
  return EXIT.ok;
}
