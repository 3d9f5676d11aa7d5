import { expect, test } from "vitest";
import { resumeRun } from "../../src/rules/resume.ts";
import { reopen } from "../../src/rules/stages.ts";
import { takeTry } from "../../src/rules/tries.ts";
import { bash, modelOf } from "./model.ts";
import { World } from "./world.ts";

/** A run that follows its pull request. `onLook` is given the number of each poll. */
async function follow(settings, onLook) {
  const world = new World(1);
  world.model = modelOf(world, ({ news, next }) =>
    /^# Task|has come back/.test(news) ? [bash(`add root w${next()}`)] : "Done.",
  );
  let looks = 0;
  world.forge.beforeLook = () => onLook(++looks, world);
  await world.start({ pr: true, poll: "1s", review: false, ...settings }, []);
  const result = await world.finish();
  const all = (kind) => result.events.filter((event) => event.kind === kind);
  return { ...result, forge: world.forge, git: world.git, all };
}

test("waiting adds no line to the log for each poll, and no time towards --timeout", async () => {
  const { status, all, forge } = await follow(
    { until: "merged", timeout: "15s" },
    (look, world) => {
      if (look === 30) world.forge.remark("colleague");
      if (look === 40) world.forge.open.state = "merged";
    },
  );
  expect([status, forge.comments.length, all("limit-reached").length]).toEqual(["done", 1, 0]);
  expect(all("waiting").length).toBeLessThan(10);
});

test("a forge that is away is waited for, and a refused token is a decision", async () => {
  const troubles = ["away", "away", "away", "away", "auth"];
  const { status, all } = await follow({ merge: true }, (_, { forge }) => {
    forge.trouble = () => troubles.shift();
  });
  expect(status).toBe("done");
  expect(all("waiting").filter(({ on }) => /in trouble/.test(on))).toHaveLength(1);
  expect(all("decision-opened").map(({ decision }) => decision)).toEqual(["auth"]);
});

test("a merge that is refused as behind is brought up to date, with no round and no model call", async () => {
  const { all, forge, files } = await follow({ merge: true }, (look, { forge, updates }) => {
    forge.mustBeUpToDate = true;
    if (look === 1) updates.move([]);
  });
  expect([forge.merges.length, forge.comments.length, all("reply").length]).toEqual([1, 0, 2]);
  expect(files.theirs).toBeDefined();
});

test("work that a colleague's push overtook during an update stays in the history", async () => {
  let overtaken: string;
  const { forge, git, all } = await follow({ merge: true }, (look, world) => {
    world.forge.mustBeUpToDate = true;
    if (look === 1) world.updates.move([]);
    world.forge.beforePush = (commit) => {
      if (overtaken !== undefined) return;
      overtaken = commit;
      world.forge.pushAsColleague();
    };
  });
  expect(all("notice").filter(({ text }) => text.startsWith("Merged main"))).toHaveLength(2);
  expect(git.contains(forge.merges[0], overtaken)).toBe(true);
});

test("a push on top of a try that was turned down is not mixed into the one that was taken", async () => {
  const { all, forge, files } = await follow({ merge: true, tries: 2 }, (look, world) => {
    if (look !== 1) return;
    world.forge.pushAsColleague();
    void world.act(async (tx) => {
      await reopen(tx, await tx.task("root"));
      await takeTry(tx, await tx.task("try-2"));
    });
    world.time.after(5000, () => world.act((tx) => resumeRun(tx, { until: "merged" })));
  });
  expect(all("decision-opened").map(({ text }) => text)).toEqual([
    expect.stringContaining("on top of the work of try-1"),
  ]);
  expect([forge.merges, files.root.match(/w\d+/g).length]).toEqual([[], 1]);
});

test("no other try is taken once a colleague's push is part of the work", async () => {
  let refusal = "";
  const { forge } = await follow({ merge: true, tries: 2 }, (look, world) => {
    if (look === 1) world.forge.pushAsColleague();
    if (look !== 3) return;
    void world.act(async (tx) => {
      await takeTry(tx, await tx.task("try-2")).catch(({ message }) => (refusal = message));
    });
  });
  expect(refusal).toContain("would overwrite their commits");
  expect(forge.merges).toHaveLength(1);
});

test("retry gives one more round each time, after the last that was allowed", async () => {
  const { all, forge } = await follow({ merge: true, max_rounds: 1 }, (_, { forge }) => {
    forge.isRed = () => forge.comments.length < 3;
  });
  expect([all("decision-opened").length, forge.comments.length, forge.merges.length]).toEqual([
    2, 3, 1,
  ]);
});

test("a resume with --until done ends the following, and merges nothing", async () => {
  const { status, forge } = await follow({ merge: true }, (look, world) => {
    if (look === 1) void world.act((tx) => resumeRun(tx, { until: "done" }));
  });
  expect([status, forge.open.number, forge.merges]).toEqual(["done", 1, []]);
});
