import * as z from "zod";
import { systemClock } from "../clock.ts";
import { backendOf } from "../external/panes/backends.ts";
import { Watcher } from "../external/panes/watcher.ts";
import type { PaneFollowing } from "../views/api.ts";
import { findCheckout } from "../workspace/checkout.ts";
import { type Context, operation } from "./context.ts";
import { name } from "./inputs.ts";

export const watch = operation(
  z.object({ backend: name, server: z.string().min(1).optional() }),
  async (context, input, following: PaneFollowing = {}) => {
    const backend = backendOf(input.backend, input.server, context.env);
    const watcher = new Watcher(backend, {
      store: context.engine.store,
      clock: systemClock,
      checkoutOf: checkoutFinder(context, await context.checkout()),
      onRecord: (record) => following.onRecord?.(record),
      onReach: (trouble) => following.onReach?.({ server: backend.server, trouble }),
    });
    await watcher.run(AbortSignal.any([context.signal, following.signal ?? context.signal]));
  },
);

/** A pane belongs to the checkout that it works in if Muster is used there, and else to `own`. */
function checkoutFinder(
  { engine, env }: Context,
  own: string,
): (folder: string | undefined) => Promise<string> {
  const checkouts = new Map<string, string>();
  return async (folder) => {
    if (!folder) return own;
    const path = checkouts.get(folder) ?? (await findCheckout(folder, env).catch(() => own));
    checkouts.set(folder, path);
    if (path === own) return own;
    return (await engine.store.read((reader) => reader.findCheckout(path))) ? path : own;
  };
}
