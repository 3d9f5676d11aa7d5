import { keyCases } from "./key-cases.ts";
import { workerCases } from "./worker-cases.ts";

workerCases("gemini");
keyCases("gemini", "GEMINI_API_KEY", "GOOGLE_API_KEY");
