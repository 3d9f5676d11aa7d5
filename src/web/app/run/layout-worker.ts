// A large plan takes seconds to lay out, so that is done off the page's thread. The page imports
// this file only to learn the address that the bundler gave it.
import { place } from "./layout.ts";
import type { Shape } from "./shape.ts";

export const address = import.meta.url;

if (typeof document === "undefined") {
  self.onmessage = ({ data }: MessageEvent<Shape>): void => self.postMessage(place(data));
}
