import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { Upload } from "../../api.ts";
import { readDraft, setDraft, useDraft } from "../data/drafts.ts";
import { OutcomeNote } from "./states.tsx";

/** The server judges each file. This only keeps one that could never pass from being read. */
const MOST_MB = 15;

interface Attached {
  name: string;
  /** A `data:` address. */
  address: string;
}

/** Once `send` has succeeded, its files leave the draft. One that was attached meanwhile stays. */
export async function withUploads<Reply>(
  draft: string,
  send: (uploads: Upload[]) => Promise<Reply>,
): Promise<Reply> {
  const sent = readDraft<Attached[]>(draft) ?? [];
  const reply = await send(
    sent.map(({ name, address }) => ({ name, base64: address.split(",")[1] ?? "" })),
  );
  const later = readDraft<Attached[]>(draft)?.filter((file) => !sent.includes(file)) ?? [];
  setDraft(draft, later.length > 0 ? later : undefined);
  return reply;
}

function read(file: File): Promise<Attached> {
  return new Promise((resolve, reject) => {
    if (file.size > MOST_MB * 1e6) throw new Error(`${file.name} is over ${MOST_MB} MB.`);
    const reader = new FileReader();
    reader.onload = (): void => resolve({ name: file.name, address: reader.result as string });
    reader.onerror = (): void => reject(new Error(`${file.name} cannot be read.`));
    reader.readAsDataURL(file);
  });
}

interface Props {
  draft: string;
  /** The field into which files are pasted or dropped. */
  children: ComponentChildren;
  /** Goes at the end of the row of files. */
  beside?: ComponentChildren;
}

export function Attachments({ draft, children, beside }: Props): VNode {
  const [files, setFiles] = useDraft<Attached[]>(draft, []);
  const [fault, setFault] = useState<string | null>(null);
  const take = (event: Event, given: FileList | null | undefined): void => {
    if (!given?.length) return;
    event.preventDefault();
    setFault(null);
    for (const file of given)
      read(file).then(
        (attached) => setFiles([...(readDraft<Attached[]>(draft) ?? []), attached]),
        ({ message }: Error) => setFault(message),
      );
  };
  const pick = (event: Event): void => {
    const input = event.currentTarget as HTMLInputElement;
    take(event, input.files);
    input.value = "";
  };
  const remove = (file: Attached): void =>
    setFiles(files.length > 1 ? files.filter((each) => each !== file) : undefined);
  return (
    <fieldset
      class="stack"
      onPaste={(event) => take(event, event.clipboardData?.files)}
      onDrop={(event) => take(event, event.dataTransfer?.files)}
    >
      {children}
      <div class="line wrap">
        <label class="button choice picker">
          Attach or paste a file
          <input type="file" multiple onChange={pick} />
        </label>
        {files.map((file) => (
          <button type="button" class="choice attached" onClick={() => remove(file)}>
            {file.address.startsWith("data:image/") && <img src={file.address} alt="" />}
            <span class="unseen">Remove</span>
            <span class="cut">{file.name}</span>
            <span aria-hidden="true">×</span>
          </button>
        ))}
        <span class="grow" />
        {beside}
      </div>
      <OutcomeNote outcome={fault === null ? null : { isFailure: true, text: fault }} />
    </fieldset>
  );
}
