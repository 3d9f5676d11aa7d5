import { workerCases } from "./worker-cases.ts";

workerCases("opencode");
