// A sandbox's private temp folder on macOS, which cannot show one folder in the place of another.
import { createHash } from "node:crypto";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { delimiter, join } from "node:path";
import type { Environment } from "../environment.ts";

/**
 * Apple's mktemp ignores TMPDIR, so a call with no template is given one there. Any other call is
 * passed on as it is.
 */
const MKTEMP = `#!/bin/sh
flags= prefix=tmp
takes() {
  while [ $# -gt 0 ]; do
    case $1 in
      -d | -q | -u | -dq | -qd | -du | -ud | --directory | --quiet | --dry-run) flags="$flags $1" ;;
      -t) prefix=$2; shift ;;
      -dt) flags="$flags -d" prefix=$2; shift ;;
      *) return 1 ;;
    esac
    [ $# -gt 0 ] && shift || return
  done
}
takes "$@" && [ -n "$TMPDIR" ] || exec /usr/bin/mktemp "$@"
exec /usr/bin/mktemp $flags "\${TMPDIR%/}/$prefix.XXXXXXXXXX"
`;

export class MacTemp {
  /** The folder itself, which commands must be able to write. */
  readonly folder: string;
  /** Commands must be able to read these. */
  readonly programs: string;
  /** The link that commands are given. A socket's path has 103 bytes, and `folder` takes most. */
  readonly path: string;

  /** `own` is the sandbox's own folder, whose name cannot be guessed. */
  constructor(own: string) {
    this.folder = join(own, "tmp");
    this.programs = join(own, "bin");
    this.path = `/tmp/muster-${createHash("sha256").update(own).digest("hex").slice(0, 12)}`;
  }

  /** Comes before the system's mktemp, and after any other that the person has put first. */
  withPrograms({ PATH = "/usr/bin:/bin" }: Environment): string {
    return PATH.split(delimiter)
      .flatMap((folder) => (folder === "/usr/bin" ? [this.programs, folder] : folder))
      .join(delimiter);
  }

  async make(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await mkdir(this.programs, { recursive: true, mode: 0o700 });
    await writeFile(join(this.programs, "mktemp"), MKTEMP, { mode: 0o700 });
    await this.removeLink();
    await symlink(this.folder, this.path);
  }

  removeLink(): Promise<void> {
    return rm(this.path, { force: true });
  }
}
