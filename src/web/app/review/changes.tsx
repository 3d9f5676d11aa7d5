import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { grouped } from "../../../grouped.ts";
import type { Finding } from "../../../store/records/receipt.ts";
import { diffSize } from "../../../views/quantities.ts";
import type { Changes, Scope } from "../../api.ts";
import { Cell, useCell } from "../data/cell.ts";
import { useDraft } from "../data/drafts.ts";
import { reviewLink } from "../data/route.ts";
import { Choices } from "../ui/buttons.tsx";
import { Empty } from "../ui/states.tsx";
import type { Subject } from "./comments.ts";
import { FileDiff, type FileProps } from "./file.tsx";
import { forgetTarget, target } from "./target.ts";
import { FileTree } from "./tree.tsx";

const SCOPES: Record<Scope, { word: string; none: string }> = {
  all: { word: "All changes", none: "No file has been changed" },
  "since-comments": {
    word: "Since your comments",
    none: "Nothing has changed since your comments",
  },
  earlier: { word: "The earlier work", none: "The earlier work changed nothing" },
};

const room = matchMedia("(min-width: 901px)");
const isWide = new Cell(room.matches);
room.onchange = (): void => {
  isWide.value = room.matches;
};

interface Props {
  subject: Subject;
  changes: Changes;
  findings: readonly Finding[];
}

export function ChangedFiles({ subject, changes, findings }: Props): VNode {
  const { scope, scopes, range, size, notice } = changes;
  const [prefersSplit, setSplit] = useDraft("side by side", false);
  const [filter, setFilter] = useState("");
  const hasRoom = useCell(isWide);
  const sought = useCell(target);
  const showScope = (next: Scope): void => {
    location.hash = `${reviewLink(subject.run, subject.page)}/${next}`;
  };
  useEffect(() => {
    if (sought === null) return;
    if (!sought.path.toLowerCase().includes(filter.toLowerCase())) setFilter("");
    const isShown = changes.files.some(({ path, from }) => [path, from].includes(sought.path));
    // The receipt is of all the changes.
    if (!isShown && scope === "since-comments") showScope("all");
  }, [sought]);
  useEffect(() => forgetTarget, []);
  const files = changes.files.filter(({ path }) =>
    path.toLowerCase().includes(filter.toLowerCase()),
  );
  const byPath = grouped(findings, ({ path }) => path);
  const findingsOf = (path: string, from = ""): Finding[] =>
    [path, from].flatMap((each) => byPath.get(each) ?? []);
  const tree = useMemo(
    () => <FileTree files={files} hasFinding={(path) => byPath.has(path)} />,
    [range.from, range.to, filter, [...byPath.keys()].join()],
  );
  const choose = (next: Scope): void => {
    forgetTarget();
    showScope(next);
  };
  const narrow = (text: string): void => {
    forgetTarget();
    setFilter(text);
  };
  return (
    <section class="stack changes" aria-label="Changes">
      <header class="line wrap">
        <h2>Changes</h2>
        <p class="grow muted small">{diffSize(size)}</p>
        {scopes.length > 1 && (
          <Choices
            label="Which changes"
            choices={scopes.map((each) => [SCOPES[each].word, each])}
            chosen={scope}
            onChoose={choose}
          />
        )}
        {hasRoom && (
          <Choices
            label="Layout"
            choices={[
              ["Unified", false],
              ["Side by side", true],
            ]}
            chosen={prefersSplit}
            onChoose={setSplit}
          />
        )}
      </header>
      {notice && <p class="note warn plain">{notice}</p>}
      {size.files > changes.files.length && (
        <p class="note warn">
          These are the first {changes.files.length} files. <code>muster diff</code> prints them
          all.
        </p>
      )}
      {size.files === 0 ? (
        <div class="card">
          <Empty title={SCOPES[scope].none} />
        </div>
      ) : (
        <div class="review">
          <nav class="card tree" aria-label="Changed files">
            <input
              type="search"
              aria-label="Filter the files"
              placeholder="Filter the files"
              value={filter}
              onInput={(event) => narrow(event.currentTarget.value)}
            />
            {tree}
          </nav>
          <div class="stack" key={scope}>
            {files.length === 0 && <Empty title="No file matches" />}
            {files.map((file) => (
              <KeptFile
                key={file.path}
                subject={subject}
                range={range}
                file={file}
                findings={findingsOf(file.path, file.from)}
                isSplit={prefersSplit && hasRoom}
                target={sought && [file.path, file.from].includes(sought.path) ? sought : null}
              />
            ))}
          </div>
        </div>
      )}
    </section>
  );
}

/** A run at work is fetched again several times a second, and few of its files then differ. */
function KeptFile({ target, ...others }: FileProps): VNode {
  return useMemo(() => <FileDiff {...others} target={target} />, [target, JSON.stringify(others)]);
}
