import { existsSync } from "node:fs";
import { join } from "node:path";

const FOLDERS = {
  XDG_CACHE_HOME: "xdg",
  npm_config_cache: "npm",
  pnpm_config_store_dir: "pnpm",
  // Yarn 1 follows XDG_CACHE_HOME. YARN_CACHE_FOLDER would displace a project's committed cache.
  YARN_GLOBAL_FOLDER: "yarn",
  BUN_INSTALL_CACHE_DIR: "bun",
  PIP_CACHE_DIR: "pip",
  UV_CACHE_DIR: "uv",
  UV_PYTHON_INSTALL_DIR: "uv-python",
  GOPATH: "go",
  GOMODCACHE: "go/pkg/mod",
  GOCACHE: "go-build",
  CARGO_HOME: "cargo",
};

/** Points package managers at folders in `cache`, since their usual ones are read-only. */
export function cacheVariables(cache: string, workspace: string): Record<string, string> {
  // pnpm before 11 reads only this name, which npm warns of.
  const pnpm = existsSync(join(workspace, "pnpm-lock.yaml")) && { npm_config_store_dir: "pnpm" };
  return Object.fromEntries(
    Object.entries({ ...FOLDERS, ...pnpm }).map(([name, folder]) => [name, join(cache, folder)]),
  );
}
