import { useLayoutEffect, useState } from "preact/hooks";

/** A value that outlives the components which show it. */
export class Cell<T> {
  #value: T;
  readonly #listeners = new Set<() => void>();

  constructor(value: T) {
    this.#value = value;
  }

  get value(): T {
    return this.#value;
  }

  set value(value: T) {
    if (value === this.#value) return;
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  get isShown(): boolean {
    return this.#listeners.size > 0;
  }

  listen(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useCell<T>(cell: Cell<T>): T {
  const [, setChanges] = useState(0);
  const { value } = cell;
  useLayoutEffect(() => {
    const redraw = (): void => setChanges((changes) => changes + 1);
    if (cell.value !== value) redraw();
    return cell.listen(redraw);
  }, [cell]);
  return value;
}

/** The cell of that name, which is made if there is none. */
export function cellIn<T>(cells: Map<string, Cell<T>>, name: string, first: T): Cell<T> {
  const cell = cells.get(name) ?? new Cell(first);
  cells.set(name, cell);
  return cell;
}
