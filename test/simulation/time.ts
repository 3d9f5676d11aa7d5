/** Node takes its next tick once no promise has a reaction left to run. */
const drained = () => new Promise((resolve) => queueMicrotask(() => process.nextTick(resolve)));

/** Mulberry32, and the few draws that the simulation needs. */
export function makeDice(seed: number) {
  let state = seed;
  const random = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (count) => Math.floor(random() * count);
  return {
    random,
    below,
    chance: (odds) => random() < odds,
    pick: (list) => list[below(list.length)],
  };
}

/** Time that moves only when nothing else can, and then straight to the next timer. */
export class Time {
  now = 1_000_000;
  #timers = [];

  /** Gives a way to cancel it. */
  after(ms, action) {
    const timer = { at: this.now + ms, action };
    this.#timers.splice(this.#timers.findLastIndex(({ at }) => at <= timer.at) + 1, 0, timer);
    return () => {
      const at = this.#timers.indexOf(timer);
      if (at >= 0) this.#timers.splice(at, 1);
    };
  }

  /** False if there was no timer left. */
  async tick() {
    await drained();
    const timer = this.#timers.shift();
    if (timer === undefined) return false;
    this.now = Math.max(this.now, timer.at);
    timer.action();
    return true;
  }
}
