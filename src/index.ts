import type { Environment } from "./environment.ts";
import type { Muster } from "./views/api.ts";

export interface MusterOptions {
  cwd?: string;
  env?: Environment;
  model?: object;
}

export declare function openMuster(options?: MusterOptions): Promise<Muster>;
