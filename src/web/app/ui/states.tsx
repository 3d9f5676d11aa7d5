import type { ComponentChildren, VNode } from "preact";
import { Mark } from "./status.tsx";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** Stands in for something that has not come: it is on its way, or `error` says why not. */
export function Missing({ what, error }: { what: string; error: string | null }): VNode {
  if (error !== null)
    return (
      <div role="alert">
        <Empty title={`Could not load ${what}`}>{error}</Empty>
      </div>
    );
  return (
    <div class="empty" role="status">
      <Mark status="running" word="Loading" />
      <p>Loading {what}…</p>
    </div>
  );
}

export function Failure({ error }: { error: string | null }): VNode | null {
  return error === null ? null : (
    <p class="note bad plain" role="alert">
      {error}
    </p>
  );
}
