import { expect } from "vitest";
import { makeFleetInProcess } from "../fleet/setup.ts";
import { say, write } from "../support/model-server.ts";
import { needs } from "../support/needs.ts";
import { usePostgres } from "../support/postgres.ts";
import { startCollector } from "./collector.ts";

const { describe, test } = needs("postgres");

describe("on PostgreSQL", () => {
  const newDatabase = usePostgres();

  test("two machines of a fleet send each span of a run once between them", async () => {
    const { url, spans } = await startCollector();
    const { worker, start, muster } = await makeFleetInProcess(newDatabase(), {
      root: [write("a.txt", "A"), say("Done.")],
    });
    const more = { OTEL_EXPORTER_OTLP_ENDPOINT: url };
    const machines = [await worker("first", { more }), await worker("second", { more })];
    await muster.wait(await start());
    await Promise.all(machines.map(({ end }) => end()));
    expect(spans.map(({ name }) => name.split(" ")[0]).sort()).toEqual([
      "chat",
      "chat",
      "execute_tool",
      "invoke_agent",
      "invoke_workflow",
    ]);
  });
});
