import { expect, test } from "vitest";
import { bash, call, say, startModel, write } from "../support/model-server.ts";
import { makeMuster } from "../support/muster.ts";

async function setUp(scripts, files?) {
  const world = makeMuster(files);
  const model = await startModel(scripts);
  const run = (flags = [], code = 0) =>
    world.json(["run", "Do it", "--check", "true", ...model.flags, ...flags], code);
  return { ...world, model, run };
}

const child = { id: "a", title: "Part a", description: "Do a." };
const delegate = bash(`echo '${JSON.stringify({ tasks: [child] })}' | muster task delegate`);

test("an agent with only bash delegates, answers its child and hears the outcome once", async () => {
  const { run, model, git } = await setUp(
    {
      root: ({ step, news }) => {
        if (step === 0) return delegate;
        return news.includes("asks")
          ? bash("muster task send --to a --text TEAL")
          : say("Waiting.");
      },
      a: ({ step, news }) => {
        if (step === 0)
          return bash(
            "muster task ask --to parent --question Colour? --options red --options blue",
          );
        if (news.includes("TEAL")) return bash("echo teal > a.txt");
        return say(news.includes("Asked") ? "Waiting." : "RESULT-A");
      },
    },
    { ".muster/agents/plain.md": "---\nname: plain\ndescription: a shell\ntools: bash\n---\n" },
  );
  const result = await run(["--agent", "plain"]);
  expect(git("show", `${result.branch}:a.txt`)).toBe("teal");
  expect(model.of("a")[0].tools).not.toContain("write");
  const { heard } = model.of("root").at(-1);
  expect(heard).toContain("Options: red | blue");
  expect(heard.split("RESULT-A")).toHaveLength(2);
});

test("it lists its tools, names bad arguments, and offers no other command", async () => {
  const { run, model } = await setUp({
    root: [
      bash("muster task --help"),
      bash("muster task send --too a; muster task stop --task nobody"),
      bash("muster answer d1 allow; muster task verdict --result holds --reason x"),
      bash("MUSTER_TASK_PASS=guess muster task collect"),
    ],
  });
  await run();
  const [, help, bad, others, guessed] = model.of("root").map(({ news }) => news);
  expect(help).toMatch(/delegate:.*collect:.*ask:/s);
  expect(bad).toMatch(/--too.*no task "nobody".*Exit code 1/s);
  expect(others).toMatch(/has only: muster task.*Usage:/s);
  expect(guessed).toContain("not at work");
});

test("a check cannot use the tools of the worker that it checks", async () => {
  const { run, json } = await setUp({ root: [write("a.txt", "a")] });
  await run(["--check", "! muster task remember --text planted"]);
  expect(await json(["rules"])).toEqual([]);
});

test("outside an agent's shell it says where it works", async () => {
  const { code, stderr } = await makeMuster().muster(["task", "collect"]);
  expect([code, stderr]).toEqual([2, expect.stringContaining("only in the shell")]);
});

test("a remembered rule is in later briefs only once a person has accepted it", async () => {
  const { run, json, model, muster } = await setUp({
    root: [call("remember", { text: "USE-UTC" })],
  });
  const briefs = () =>
    model
      .of("root")
      .filter(({ step }) => step === 0)
      .map(({ brief }) => brief.includes("USE-UTC"));
  await run();
  await run();
  const [rule, ...others] = await json(["rules"]);
  expect([rule.accepted, others]).toEqual([false, []]);
  await json(["rules", "accept", rule.id]);
  await run();
  expect(briefs()).toEqual([false, false, true]);
  expect(await json(["rules", "remove", rule.id])).toEqual([]);
  expect((await muster(["rules", "accept", rule.id])).code).toBe(2);
});
