// The person's checkout, in memory. It counts what has landed.

export class Delivery {
  landings = [];
  #git;

  constructor(git) {
    this.#git = git;
  }

  /** What one process is given. `effect` marks what changes the world. */
  effects(effect) {
    const planLanding = async ({ id }) => {
      const commit = this.#git.refs.get(`refs/heads/muster/${id}`);
      const kind = this.landings.includes(commit) ? "already-landed" : "ready";
      return { kind, onto: "main", commit, leavesOut: false, notices: [] };
    };
    return {
      whileLanding: (_run, _signal, work) => work(),
      planLanding,
      applyLanding: (_, { commit }) => effect("land", () => void this.landings.push(commit)),
      overlapOf: async (_, { base }) => ({ shared: base, committed: base }),
      historyOf: async () => undefined,
      requireNotCheckedOut: async () => {},
      deleteBranches: (_, names) =>
        effect("delete branches", () => {
          for (const name of names) this.#git.refs.delete(`refs/heads/${name}`);
        }),
      skippedHooks: async () => [],
    };
  }
}
