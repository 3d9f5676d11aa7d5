// The sandbox of macOS. It has not been run there.
import type { Argv } from "./shell.ts";
import type { Mount, View } from "./view.ts";

/** Of the rules that match, the last decides. */
const OPENING = [
  "(version 1)",
  "(allow default)",
  "(deny file-write*)",
  "(deny network-outbound (remote unix-socket))",
  "(deny appleevent-send lsopen)",
  "(deny signal)",
  "(allow signal (target same-sandbox))",
];

const CLOSING = [
  "(allow file-read-metadata)",
  '(allow file-read* file-write-data (regex #"^/dev/(null|zero|u?random|tty.*|ptmx|fd/.*|std.*)$"))',
  "(allow file-write-data (vnode-type FIFO))",
  '(allow network-outbound (remote unix-socket (path-literal "/private/var/run/mDNSResponder")))',
];

/** The command line that a program's own follows. Paths are parameters, so none needs quoting. */
export function sandboxExec(view: View): Argv {
  const rules = view.flatMap((mount, index) => rulesFor(mount, `(subpath (param "P${index}"))`));
  return [
    "/usr/bin/sandbox-exec",
    ...view.flatMap(({ path }, index) => ["-D", `P${index}=${path}`]),
    ...["-p", [...OPENING, ...rules, ...CLOSING].join("\n")],
  ];
}

function rulesFor({ kind, path }: Mount, filter: string): string[] {
  const sockets = `network-outbound (remote unix-socket ${filter})`;
  switch (kind) {
    case "read":
      return path === "/" ? [] : [`(allow file-read* ${filter})`, `(allow ${sockets})`];
    case "write":
      return [`(allow file-read* file-write* ${filter})`, `(allow ${sockets})`];
    case "hidden":
      return [`(deny file-read* file-write* ${filter})`, `(deny ${sockets})`];
    case "link":
      return [];
  }
}
