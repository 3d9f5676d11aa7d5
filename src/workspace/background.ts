// Work on the disk that no task waits for, and that may fail unnoticed. A process ends only after it.

const underWay = new Set<Promise<unknown>>();

export function inBackground(work: Promise<unknown>): void {
  const ended: Promise<unknown> = work.catch(() => {}).then(() => underWay.delete(ended));
  underWay.add(ended);
}

export function countInBackground(): number {
  return underWay.size;
}

export async function backgroundEnded(): Promise<void> {
  await Promise.all(underWay);
}
