// A scene's text as part of an address: deflated, and in base64 with no characters that need escaping.

/** In characters. A browser stores about 5 MB for a site, and there may be many drafts. */
export const LONGEST_TEXT = 250_000;
/** UTF-8 takes at most three bytes for each. */
export const MOST_BYTES = 3 * LONGEST_TEXT;
export const TOO_LONG = `the page runs up to ${LONGEST_TEXT.toLocaleString("en")} characters`;

/** @param {string} text */
export async function packText(text) {
  const deflated = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(deflated).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/**
 * It rejects with a reason that can be shown, and stops at once on a text that is too long.
 * @param {string} packed
 */
export async function unpackText(packed) {
  let length = 0;
  /** @type {TransformStream<Uint8Array, Uint8Array>} */
  const limiter = new TransformStream({
    transform(chunk, controller) {
      length += chunk.length;
      if (length > MOST_BYTES) throw new RangeError(TOO_LONG);
      controller.enqueue(chunk);
    },
  });
  try {
    const binary = atob(packed.replaceAll("-", "+").replaceAll("_", "/"));
    const deflated = new Blob([Uint8Array.from(binary, (letter) => letter.charCodeAt(0))]).stream();
    return await new Response(deflated.pipeThrough(new DecompressionStream("deflate")).pipeThrough(limiter)).text();
  } catch {
    throw new Error(length > MOST_BYTES ? TOO_LONG : "the link is damaged, or was cut short");
  }
}
