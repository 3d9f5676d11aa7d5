import { keyCases } from "./key-cases.ts";
import { stopHookCases } from "./stop-hook-cases.ts";
import { workerCases } from "./worker-cases.ts";

workerCases("claude");
keyCases("claude", "ANTHROPIC_API_KEY");
stopHookCases();
