// Finding the largest count that fits, in few trials.

/** The search ends when the answer is known to within this factor. */
const PRECISION = 1.1;

/**
 * To two figures, which is all that a timing can tell.
 * @param {number} count
 */
const rounded = (count) => Number(count.toPrecision(2));

/**
 * The largest count that was seen to fit, or 0 if `least` does not.
 * @param {(count: number) => Promise<boolean>} fits
 * @param {number} least
 * @param {number} guess The second count to try. From there it doubles until one is too many.
 */
export async function largestThatFits(fits, least, guess) {
  if (!(await fits(least))) return 0;
  let [low, high] = [least, Number.POSITIVE_INFINITY];
  let next = rounded(Math.max(guess, 2 * least));
  while (high > PRECISION * low && low < next && next < high) {
    if (await fits(next)) low = next;
    else high = next;
    next = rounded(Number.isFinite(high) ? Math.max(Math.sqrt(low * high), high / 2) : 2 * low);
  }
  return low;
}

/** @param {number[]} samples */
export function median(samples) {
  return [...samples].sort((a, b) => a - b)[samples.length >> 1];
}
