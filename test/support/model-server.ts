import { expect, onTestFinished } from "vitest";
import { type Scripts, serveModel } from "./scripted-model.ts";

export * from "./scripted-model.ts";

/** A scripted model for one test, which fails if it sent a request that a vendor would refuse. */
export async function startModel(scripts: Scripts = {}) {
  const model = await serveModel(scripts);
  onTestFinished(() => {
    model.close();
    expect(model.faults).toEqual([]);
  });
  return model;
}
