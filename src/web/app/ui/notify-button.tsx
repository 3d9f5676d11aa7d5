import type { VNode } from "preact";
import { useState } from "preact/hooks";

export function NotifyButton(): VNode | null {
  const [permission, setPermission] = useState(globalThis.Notification?.permission);
  if (permission === "granted")
    return <span class="muted small wide-only">Notifications are on</span>;
  if (permission !== "default") return null;
  return (
    <button
      type="button"
      class="choice"
      onClick={() => Notification.requestPermission().then(setPermission)}
    >
      Notify me
    </button>
  );
}
