// One file of a diff. Its patch is fetched once it comes near the screen, and only the rows near the
// screen are in the document, so a change of any size opens at once.

import type { ComponentChildren, VNode } from "preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { grouped } from "../../../grouped.ts";
import type { FileLine, Finding } from "../../../store/records/receipt.ts";
import { counted } from "../../../text.ts";
import type { ChangedFile, Changes, FilePatch } from "../../api.ts";
import { useDraft } from "../data/drafts.ts";
import { useLive } from "../data/live.ts";
import { api } from "../data/request.ts";
import { exactly } from "../ui/output.tsx";
import { Windowed } from "../ui/windowed.tsx";
import { useColours } from "./colours.ts";
import { addComment, type Comment, draftOf, keyOf, type Subject } from "./comments.ts";
import { CodeLine } from "./line.tsx";
import { CommentBox, FindingNote } from "./notes.tsx";
import { findLine, type Line, type Patch, placeOf, readPatch } from "./patch.ts";
import { counterpartsOf, type Row, rowsOf } from "./rows.ts";
import type { Target } from "./target.ts";

const ROW_PX = 20;
const NEAR = "1200px";

export interface FileProps {
  subject: Subject;
  range: Changes["range"];
  file: ChangedFile;
  findings: readonly Finding[];
  isSplit: boolean;
  /** Set if the person has asked to see this file. */
  target: Target | null;
}

export function FileDiff(props: FileProps): VNode {
  const { subject, range, file, target } = props;
  const { path, from = "", kind, added, removed } = file;
  const section = useRef<HTMLElement>(null);
  const [isOpen, setOpen] = useState(true);
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    const follow = (entries: IntersectionObserverEntry[]): void =>
      setNear(entries.at(-1)?.isIntersecting ?? false);
    const observer = new IntersectionObserver(follow, { rootMargin: NEAR });
    observer.observe(section.current as HTMLElement);
    return () => observer.disconnect();
  }, []);
  useLayoutEffect(() => {
    if (target === null) return;
    setOpen(true);
    section.current?.scrollIntoView();
    section.current?.querySelector("button")?.focus({ preventScroll: true });
  }, [target]);
  // The address stays when the file goes out of sight, so that coming back fetches nothing.
  const address = useRef<string | null>(null);
  if (isNear && isOpen)
    address.current = api`/runs/${subject.run}/patch?from=${range.from}&to=${range.to}&path=${path}&oldPath=${from}`;
  const { data, error } = useLive<FilePatch>(address.current, null);
  const patch = useMemo(() => data && readPatch(data.patch), [data?.patch]);
  const guess = ROW_PX * ((added ?? 0) + (removed ?? 0) + (kind === "changed" ? 8 : 0));
  return (
    <article ref={section} class="card file" aria-label={path}>
      <h3>
        <button type="button" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
          <code class="grow">{exactly(from ? `${from} → ${path}` : path)}</code>
          {kind !== "changed" && <span class="badge idle">{kind}</span>}
          <Counts file={file} />
        </button>
      </h3>
      {isOpen && patch && <Body {...props} patch={patch} />}
      {isOpen && !patch && (
        <p class="remark" style={{ minHeight: `${guess}px` }}>
          {error ?? "Loading…"}
        </p>
      )}
      {isOpen && data?.isCut && (
        <p class="note warn">
          This is only the first megabyte.{" "}
          <code>
            muster diff {subject.run}/{subject.task}
          </code>{" "}
          prints all of it.
        </p>
      )}
    </article>
  );
}

export function Counts({ file: { added, removed } }: { file: ChangedFile }): VNode {
  if (added === null) return <span class="muted small">binary</span>;
  return (
    <span class="figure small">
      {added > 0 && <span class="toned good">+{added}</span>}
      {Boolean(removed) && <span class="toned bad"> −{removed}</span>}
    </span>
  );
}

type BodyProps = FileProps & { patch: Patch };

/** The rows depend on where the comments are, so typing in one draws only its own box again. */
function Body(props: BodyProps): VNode {
  const draft = draftOf(props.subject, props.file.path);
  const places = useDraft<Comment[]>(draft, [])[0].map(({ line }) => line);
  return useMemo(
    () => <Rows {...props} draft={draft} places={places} />,
    [props, places.map(keyOf).sort().join("\n")],
  );
}

function Rows(props: BodyProps & { draft: string; places: FileLine[] }): VNode {
  const { file, findings, isSplit, target, patch, draft, places } = props;
  const { lines, facts } = patch;
  const [unfolded, setUnfolded] = useState<readonly Line[]>([]);
  const [writing, setWriting] = useState<Line>();
  const colours = useColours(file.path, lines);
  const counterparts = useMemo(() => counterpartsOf(lines), [lines]);
  const sought = findLine(lines, target?.line);
  const findingsAt = grouped(findings, ({ line }) => findLine(lines, line));
  const commentsAt = grouped(places, (place) => findLine(lines, place));
  const noted = [sought, ...findingsAt.keys(), ...commentsAt.keys()].filter((line) => !!line);
  const isSideBySide = isSplit && (file.kind === "changed" || file.kind === "renamed");
  const rows = useMemo(
    () => rowsOf(lines, new Set([...noted, ...unfolded]), isSideBySide),
    [lines, unfolded, isSideBySide, noted.map(({ before, after }) => `${before} ${after}`).join()],
  );
  const body = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    body.current?.querySelector(".sought")?.scrollIntoView({ block: "center" });
  }, [target]);

  const comment = (line: Line): void => {
    if (!commentsAt.has(line)) addComment(draft, placeOf(line));
    setWriting(line);
  };
  /** With no line, those whose line is not in the file. */
  const notesOn = (line: Line | undefined): ComponentChildren => [
    findingsAt.get(line)?.map((finding) => <FindingNote finding={finding} />),
    commentsAt
      .get(line)
      ?.map((place) => (
        <CommentBox
          key={keyOf(place)}
          draft={draft}
          path={file.path}
          line={place}
          isAdrift={line === undefined}
          takesFocus={line !== undefined && line === writing}
          onFocus={() => setWriting(undefined)}
        />
      )),
  ];
  const draw = (row: Row): VNode => {
    if (row.kind === "fold")
      return <Folded row={row} onUnfold={() => setUnfolded([...unfolded, ...row.lines])} />;
    const own = [...new Set(row.lines)].filter((line) => !!line);
    return (
      <div
        key={`${own[0]?.before} ${own[0]?.after}`}
        class={sought && own.includes(sought) ? "sought" : ""}
      >
        <div class={isSideBySide ? "sides" : ""}>
          {row.lines.map((line, at) =>
            line ? (
              <CodeLine
                line={line}
                sides={isSideBySide ? [at === 0 ? "before" : "after"] : ["before", "after"]}
                pieces={colours.get(line)}
                counterpart={counterparts.get(line)}
                onComment={comment}
              />
            ) : (
              <div class="code-line absent" />
            ),
          )}
        </div>
        {own.map(notesOn)}
      </div>
    );
  };
  const isKept = (row: Row): boolean => row.lines.some((line) => line && noted.includes(line));
  return (
    <div ref={body}>
      {facts.length > 0 && <p class="remark plain">{facts.join("\n")}</p>}
      {facts.length + lines.length === 0 && <p class="remark">No line has changed.</p>}
      {notesOn(undefined)}
      <Windowed items={rows} rowHeight={ROW_PX} isKept={isKept} row={draw} />
    </div>
  );
}

function Folded({ row, onUnfold }: { row: Row & { kind: "fold" }; onUnfold: () => void }): VNode {
  const words = counted(row.count, "unchanged line");
  if (row.lines.length === 0) return <p class="folded">{words}</p>;
  return (
    <button type="button" class="folded" onClick={onUnfold}>
      Show {words}
    </button>
  );
}
