import type { Argv } from "./shell.ts";
import type { Mount, View } from "./view.ts";

/**
 * The command line that a program's own follows. Variables are not in it: bubblewrap is itself
 * started with the program's, because its own stay readable in `/proc/1/environ`.
 */
export function bubblewrap(view: View, emptyFile: string, directory: string): Argv {
  const hiddenFolders = view.filter((mount) => mount.kind === "hidden" && mount.isFolder);
  return [
    "bwrap",
    ...["--die-with-parent", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL"],
    ...view.flatMap((mount) => optionsFor(mount, emptyFile)),
    // Last, since the mount points inside them had to be made first.
    ...hiddenFolders.flatMap(({ path }) => (OWN[path] ? [] : ["--remount-ro", path])),
    ...["--chdir", directory, "--"],
  ];
}

/** The host's are hidden, and the sandbox has its own. */
export const OWN: Record<string, string> = { "/dev": "--dev", "/proc": "--proc" };

function optionsFor(mount: Mount, emptyFile: string): string[] {
  const { path } = mount;
  switch (mount.kind) {
    case "read":
      return ["--ro-bind", mount.source, path];
    case "write":
      return ["--bind", mount.source, path];
    case "link":
      return ["--symlink", mount.target, path];
    case "hidden":
      return mount.isFolder ? [OWN[path] ?? "--tmpfs", path] : ["--ro-bind", emptyFile, path];
  }
}
