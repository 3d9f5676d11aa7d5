import { doctor as examine } from "../../operations/doctor.ts";
import { linesOf } from "../../printable.ts";
import { settingsFromFlags } from "../../settings/layers.ts";
import { EXIT } from "../exit.ts";
import { type Invocation, show } from "../invocation.ts";
import { type Field, renderFields } from "../render/fields.ts";
import type { GivenFlags } from "../setting-options.ts";

export default async function doctor(
  invocation: Invocation,
  { flags }: { flags: GivenFlags },
): Promise<number> {
  const { cwd, env } = invocation;
  const result = await examine({ cwd, env, given: settingsFromFlags(flags, cwd) });
  show(invocation, result, ({ findings }, page) => {
    const { green, yellow, red } = page.style;
    const signs = { ok: green("✓"), warn: yellow("!"), fail: red("✗") };
    const fields = findings.map(
      ({ name, status, text }): Field => [
        name,
        linesOf(text).map((line, index) => `${index === 0 ? signs[status] : " "} ${line}`),
      ],
    );
    return renderFields(fields, page);
  });
  return result.ok ? EXIT.ok : EXIT.failed;
}
