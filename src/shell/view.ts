// What a sandbox shows at each path. Commands and the file tools are both held to this one table.
import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";

const MAX_LINKS = 40;

/** Decides for `path` and all below it, unless a deeper one does. No symlink leads up to `path`. */
export type Mount =
  | { kind: "read" | "write"; path: string; source: string }
  | { kind: "hidden"; path: string; isFolder: boolean }
  | { kind: "link"; path: string; target: string };

/** Ordered from the root down. */
export type View = readonly Mount[];

export interface Bounds {
  /** Shown although they lie in a folder that is hidden or replaced. */
  readable: readonly string[];
  writable: readonly string[];
  hidden: readonly string[];
  /** Paths at which something of the sandbox's own is shown instead. */
  replaced: readonly { kind: "read" | "write"; path: string; source: string }[];
}

const ROOT: Mount = { kind: "read", path: "/", source: "/" };

/** Paths that do not exist are left out. At one path, `writable` wins and `readable` loses. */
export function viewOf({ readable, writable, hidden, replaced }: Bounds): View {
  const wanted = new Map<string, Mount>();
  const links = new Map<string, Mount>();
  const want = (given: string, mountAt: (path: string, isFolder: boolean) => Mount): void => {
    const found = findOnHost(given);
    if (!found) return;
    const mount = mountAt(found.path, found.isFolder);
    wanted.set(mount.path, mount);
    if (mount.kind !== "hidden") for (const link of found.links) links.set(link.path, link);
  };
  for (const each of readable) want(each, (path) => ({ kind: "read", path, source: path }));
  for (const each of hidden) want(each, (path, isFolder) => ({ kind: "hidden", path, isFolder }));
  for (const each of replaced) want(each.path, (path) => ({ ...each, path }));
  for (const each of writable) want(each, (path) => ({ kind: "write", path, source: path }));

  const view: Mount[] = [ROOT];
  const all = [...wanted.values(), ...links.values()];
  for (const mount of all.sort((a, b) => a.path.length - b.path.length)) {
    if (changes(view, mount)) view.push(mount);
  }
  return view;
}

function changes(view: View, mount: Mount): boolean {
  const above = sourceOf(view, mount.path);
  const showsHost = above === mount.path;
  switch (mount.kind) {
    case "hidden":
      return showsHost && mount.path !== "/";
    case "link":
      return !showsHost && (above === undefined || targetOf(above) === undefined);
    case "read":
      return mount.source === mount.path ? !showsHost : showsHost;
    case "write":
      return true;
  }
}

export function mountOver(view: View, path: string): Mount {
  return view.findLast((mount) => `${path}/`.startsWith(`${mount.path}/`)) ?? ROOT;
}

/** Where the host keeps what the sandbox shows at `path`, if it shows anything. */
export function sourceOf(view: View, path: string): string | undefined {
  const mount = mountOver(view, path);
  return "source" in mount ? join(mount.source, path.slice(mount.path.length)) : undefined;
}

/** Where `path` leads for a command in the sandbox, whether or not anything is there. */
export function resolveIn(view: View, path: string): string {
  return follow(path, (step) => {
    const mount = mountOver(view, step);
    if (mount.kind === "link") return mount.target;
    const source = sourceOf(view, step);
    return source === undefined ? undefined : targetOf(source);
  });
}

function findOnHost(
  given: string,
): { path: string; isFolder: boolean; links: Mount[] } | undefined {
  const links: Mount[] = [];
  // What Muster cannot reach, its commands cannot either.
  if (!existsSync(given)) return undefined;
  try {
    const path = follow(given, (step) => {
      const target = targetOf(step);
      if (target !== undefined) links.push({ kind: "link", path: step, target });
      return target;
    });
    return { path, isFolder: lstatSync(path).isDirectory(), links };
  } catch {
    // It has just been removed.
    return undefined;
  }
}

/** Walks an absolute path a name at a time, as the kernel does. */
function follow(path: string, targetAt: (step: string) => string | undefined): string {
  const names = path.split("/").reverse();
  let reached = "/";
  let links = 0;
  for (let name = names.pop(); name !== undefined; name = names.pop()) {
    const step = join(reached, name);
    const target = targetAt(step);
    if (target === undefined) {
      reached = step;
      continue;
    }
    if (++links > MAX_LINKS) throw new Error(`${path} leads into a loop of symbolic links.`);
    names.push(...target.split("/").reverse());
    reached = isAbsolute(target) ? "/" : dirname(step);
  }
  return process.platform === "darwin" ? asSpeltOnDisk(reached) : reached;
}

/** A Mac's disk takes `~/.SSH` for `~/.ssh`, and the view must too. */
function asSpeltOnDisk(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path === "/" ? path : join(asSpeltOnDisk(dirname(path)), basename(path));
  }
}

function targetOf(path: string): string | undefined {
  try {
    // An error costs many times what the call does, and a view looks at hundreds of paths.
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}
