import { takeNotification } from "../attention/notifications.ts";
import { send } from "../attention/sender.ts";
import { systemClock } from "../clock.ts";
import type { Environment } from "../environment.ts";
import { homeOf } from "../settings/home.ts";
import { openSqlite } from "../store/sqlite.ts";
import { Store } from "../store/store.ts";

/** Sends the run's unsent notifications in order, and logs those that fail. */
export async function notify(run: string, env: Environment): Promise<void> {
  const home = homeOf(env);
  const store = await Store.open(await openSqlite(home, systemClock));
  try {
    for (;;) {
      const { notification, settings } = await store.write(run, async (tx) => ({
        notification: await takeNotification(tx),
        settings: tx.terms.settings,
      }));
      if (notification === undefined) return;
      const text = await send(notification, { settings, env, home });
      if (text) await store.write(run, (tx) => tx.log(null, { kind: "notice", text }));
    }
  } finally {
    await store.close();
  }
}
