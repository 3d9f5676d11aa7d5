// All that a person has typed and not yet sent. A draft has a name, and outlives its field, its page
// and a reload. It is kept in this browser only, and all of its tabs share it.

import { Cell, cellIn, useCell } from "./cell.ts";
import { role } from "./link.ts";

const PREFIX = `muster.draft.${role}.`;
const KEPT_MS = 30 * 86_400_000;

const drafts = new Map<string, Cell<unknown>>();
const edits = new Cell(0);
/** Those for which the browser had no room, such as large images. They last as long as the tab. */
const unsaved = new Set<string>();

function load(key: string | null): void {
  if (!key?.startsWith(PREFIX)) return;
  const { value, at } = JSON.parse(localStorage.getItem(key) ?? "{}");
  if (Date.now() - at > KEPT_MS) localStorage.removeItem(key);
  else show(key.slice(PREFIX.length), value);
}

function show(name: string, value: unknown): void {
  cellIn(drafts, name, undefined).value = value;
  edits.value += 1;
}

for (const key of Object.keys(localStorage)) load(key);
addEventListener("storage", ({ key }) => load(key));
addEventListener("beforeunload", (event) => unsaved.size > 0 && event.preventDefault());

export function readDraft<T>(name: string): T | undefined {
  return drafts.get(name)?.value as T | undefined;
}

/** With no value, it is dropped. */
export function setDraft(name: string, value?: unknown): void {
  show(name, value);
  unsaved.delete(name);
  localStorage.removeItem(PREFIX + name);
  if (value === undefined) return;
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify({ value, at: Date.now() }));
  } catch {
    unsaved.add(name);
  }
}

export function useDraft<T>(name: string, empty: T): [T, (value?: T) => void] {
  const value = useCell(cellIn(drafts, name, undefined)) as T | undefined;
  return [value ?? empty, (next) => setDraft(name, next)];
}

/** Those whose names start so. */
export function useDrafts<T>(start: string): [name: string, value: T][] {
  useCell(edits);
  return [...drafts]
    .filter(([name, { value }]) => name.startsWith(start) && value !== undefined)
    .map(([name, { value }]) => [name, value as T]);
}
