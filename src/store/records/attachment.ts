/** A file that a person gave with the ask or a message. Its bytes are in a table of their own. */
export interface Attachment {
  /** Counts from 1 within its run. */
  number: number;
  /** Without its folder, on one line, and safe as the end of a file's name. */
  name: string;
  /** `TEXT`, or that of an image. */
  mediaType: string;
  /** In bytes. */
  size: number;
  /** The task that it was sent to, which for the ask is `root`. */
  task: string;
}

/** UTF-8, with no byte-order mark and with plain line ends. */
export const TEXT = "text/plain";
