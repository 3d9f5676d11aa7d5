import type { ComponentChildren, VNode } from "preact";
import type { Outcome } from "../data/actions.ts";
import { plainOutput } from "./output.tsx";
import { Mark } from "./status.tsx";

interface EmptyProps {
  title: string;
  /** It is all that the page shows. */
  isPage?: boolean;
  children?: ComponentChildren;
}

export function Empty({ title, isPage, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      {isPage ? <h1>{title}</h1> : <h2>{title}</h2>}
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

export function OutcomeNote({ outcome }: { outcome: Outcome | null }): VNode | null {
  if (outcome === null) return null;
  const { isFailure, text } = outcome;
  return (
    <p class={`note plain ${isFailure ? "bad" : "good"}`} role={isFailure ? "alert" : "status"}>
      {plainOutput(text)}
    </p>
  );
}
