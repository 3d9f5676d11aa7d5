import type { VNode } from "preact";
import { grouped } from "../../../grouped.ts";
import type { ChangedFile } from "../../api.ts";
import { Counts } from "./file.tsx";
import { goTo } from "./target.ts";

interface Props {
  files: readonly ChangedFile[];
  hasFinding: (path: string) => boolean;
  /** How much of each path the folders above have named. */
  named?: number;
}

/** In the order of the diff. A folder that holds only one other shares its row. */
export function FileTree({ files, hasFinding, named = 0 }: Props): VNode {
  const entries = grouped(files, ({ path }) => /^[^/]*\/?/.exec(path.slice(named))?.[0] ?? "");
  return (
    <ul class="bare">
      {[...entries].map(([name, inside]) => {
        const [file] = inside as [ChangedFile];
        if (!name.endsWith("/"))
          return (
            <li key={name}>
              <button type="button" title={file.path} onClick={() => goTo(file)}>
                <span class={`cut grow ${file.kind}`}>{name}</span>
                {hasFinding(file.path) && (
                  <span class="dot warn" role="img" aria-label="has a finding" />
                )}
                <Counts file={file} />
              </button>
            </li>
          );
        const folder = sharedFolder(inside);
        return (
          <li key={name}>
            <details open>
              <summary class="cut muted">{folder.slice(named)}</summary>
              <FileTree files={inside} hasFinding={hasFinding} named={folder.length} />
            </details>
          </li>
        );
      })}
    </ul>
  );
}

function sharedFolder(files: readonly ChangedFile[]): string {
  let folder = (files[0] as ChangedFile).path.replace(/[^/]*$/, "");
  while (!files.every(({ path }) => path.startsWith(folder)))
    folder = folder.replace(/[^/]*\/$/, "");
  return folder;
}
