import * as z from "zod";
import { modeOf, parseMode, setMode } from "../attention/mode.ts";
import { operation } from "./context.ts";
import { name } from "./inputs.ts";

export const mode = operation(z.object({ set: name.optional() }), async (context, { set }) => {
  const { store } = context.engine;
  const word = set === undefined ? undefined : parseMode(set);
  const checkout = await context.checkout();
  if (word !== undefined) await store.writeShared((writer) => setMode(writer, checkout, word));
  return store.read(async (reader) =>
    modeOf(await reader.findCheckout(checkout), await reader.openDecisions({ checkout })),
  );
});
