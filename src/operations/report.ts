import * as z from "zod";
import { MusterError } from "../errors.ts";
import { applyRecord } from "../external/panes/apply.ts";
import { surroundingPane } from "../external/panes/naming.ts";
import { recordOf } from "../external/panes/record.ts";
import { operation } from "./context.ts";
import { name } from "./inputs.ts";

export const report = operation(
  z.object({ status: name, pane: name.default(""), detail: z.string().optional() }),
  async (context, { status, pane, detail }) => {
    const record = recordOf({ pane, to: status, detail });
    if (record === undefined) {
      const text = "A report needs a pane. Name it with --pane, the same way in each report.";
      throw new MusterError("input", text);
    }
    const checkout = await context.checkout();
    const around = surroundingPane(context.env);
    const place = around?.pane === record.pane ? around : { backend: "report", server: checkout };
    const sighting = { ...place, record, checkout, source: "report" } as const;
    return (await applyRecord(context.engine.store, sighting)).record;
  },
);
