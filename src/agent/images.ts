// Whether some bytes may be shown to a model as an image. A provider refuses a whole request for
// one image that is mislabelled, damaged or too large, and a stored image is sent with every later one.

import { crc32 } from "node:zlib";
import type { Image } from "../model/history.ts";

/** As base64 this is 5 MB, the most that Anthropic takes. */
export const MAX_IMAGE_MB = 3.75;
/** Anthropic's limit too. */
const MAX_SIDE_PIXELS = 8000;

type Sides = [width: number, height: number];

interface Format {
  mediaType: string;
  /** Matches the first bytes, in hex. */
  signature: RegExp;
  /** Follows the file's structure to its end. Undefined, or a `RangeError`, if that is broken. */
  measure(bytes: Buffer): Sides | undefined;
}

const FORMATS: readonly Format[] = [
  { mediaType: "image/png", signature: /^89504e470d0a1a0a/, measure: measurePng },
  { mediaType: "image/jpeg", signature: /^ffd8ff/, measure: measureJpeg },
  { mediaType: "image/gif", signature: /^474946383[79]61/, measure: measureGif },
  { mediaType: "image/webp", signature: /^52494646.{8}57454250/, measure: measureWebp },
];

/** `fault` is a sentence that says why the image cannot be shown. */
type ImageVerdict = { image: Image } | { fault: string };

export function startsAsImage(start: Buffer): boolean {
  return formatOf(start) !== undefined;
}

/** Goes by the bytes alone. Of a file past the limit, `bytes` need only be the start of its `size`. */
export function judgeImage(bytes: Buffer, size = bytes.length): ImageVerdict {
  const format = formatOf(bytes);
  if (format === undefined) return { fault: "The image is not a PNG, JPEG, GIF or WebP." };
  if (size > MAX_IMAGE_MB * 1e6)
    return { fault: `The image has ${size} bytes, and the limit is ${MAX_IMAGE_MB} MB.` };
  const sides = sidesOf(bytes, format);
  if (sides === undefined || sides.includes(0))
    return { fault: "The image is damaged or incomplete." };
  if (Math.max(...sides) > MAX_SIDE_PIXELS) {
    const limit = `the limit is ${MAX_SIDE_PIXELS} a side`;
    return { fault: `The image has ${sides.join(" by ")} pixels, and ${limit}.` };
  }
  return { image: { mediaType: format.mediaType, base64: bytes.toString("base64") } };
}

function formatOf(bytes: Buffer): Format | undefined {
  const start = bytes.toString("hex", 0, 12);
  return FORMATS.find(({ signature }) => signature.test(start));
}

function sidesOf(bytes: Buffer, format: Format): Sides | undefined {
  try {
    return format.measure(bytes);
  } catch (error) {
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Each chunk is a length, a name, data and a checksum. */
function measurePng(bytes: Buffer): Sides | undefined {
  const names = new Set<string>();
  for (let at = 8; !names.has("IEND"); ) {
    const end = at + 8 + bytes.readUInt32BE(at);
    const name = bytes.toString("latin1", at + 4, at + 8);
    const isIntact = bytes.readUInt32BE(end) === crc32(bytes.subarray(at + 4, end));
    // A decoder may skip a chunk whose name starts in lower case, such as a colour profile.
    if (!isIntact && !/^[a-z]/.test(name)) return undefined;
    names.add(name);
    at = end + 4;
  }
  const isWhole = names.has("IHDR") && names.has("IDAT");
  return isWhole ? [bytes.readUInt32BE(16), bytes.readUInt32BE(20)] : undefined;
}

const JPEG = { fill: 0xff, scan: 0xda, frames: [0xc0, 0xc1, 0xc2], end: Buffer.of(0xff, 0xd9) };

/** Up to the pixels, each segment is 0xff, a marker and a length. */
function measureJpeg(bytes: Buffer): Sides | undefined {
  let sides: Sides | undefined;
  for (let at = 2; bytes.readUInt8(at) === 0xff; ) {
    const marker = bytes.readUInt8(at + 1);
    if (marker === JPEG.scan) return bytes.includes(JPEG.end, at) ? sides : undefined;
    if (JPEG.frames.includes(marker))
      sides = [bytes.readUInt16BE(at + 7), bytes.readUInt16BE(at + 5)];
    at += marker === JPEG.fill ? 1 : 2 + bytes.readUInt16BE(at + 2);
  }
  return undefined;
}

const GIF = { extension: 0x21, frame: 0x2c, end: 0x3b };

/** Each block is a header, and then pieces that start with their lengths, up to an empty one. */
function measureGif(bytes: Buffer): Sides | undefined {
  const paletteBytes = (flags: number): number => (flags & 0x80 ? 6 << (flags & 7) : 0);
  let hasFrame = false;
  for (let at = 13 + paletteBytes(bytes.readUInt8(10)); bytes.readUInt8(at) !== GIF.end; at++) {
    const isFrame = bytes[at] === GIF.frame;
    if (!isFrame && bytes[at] !== GIF.extension) return undefined;
    hasFrame ||= isFrame;
    at += isFrame ? 11 + paletteBytes(bytes.readUInt8(at + 9)) : 2;
    while (bytes.readUInt8(at) > 0) at += 1 + bytes.readUInt8(at);
  }
  return hasFrame ? [bytes.readUInt16LE(6), bytes.readUInt16LE(8)] : undefined;
}

/** The first chunk's name says whether it is lossy, lossless or extended. */
function measureWebp(bytes: Buffer): Sides | undefined {
  if (bytes.length < 8 + bytes.readUInt32LE(4)) return undefined;
  switch (bytes.toString("latin1", 12, 16)) {
    case "VP8 ":
      return [bytes.readUInt16LE(26) & 0x3fff, bytes.readUInt16LE(28) & 0x3fff];
    case "VP8L": {
      const bits = bytes.readUInt32LE(21);
      return [1 + (bits & 0x3fff), 1 + ((bits >> 14) & 0x3fff)];
    }
    case "VP8X":
      return [1 + bytes.readUIntLE(24, 3), 1 + bytes.readUIntLE(27, 3)];
    default:
      return undefined;
  }
}
