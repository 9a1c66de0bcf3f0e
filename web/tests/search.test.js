import assert from "node:assert/strict";
import { test } from "node:test";
import { largestThatFits } from "../site/search.js";

test("the answer fits, is within a tenth of the most that does, and takes few trials", async () => {
  for (const most of [100, 104, 999, 7777, 123_456, 40_000_000]) {
    for (const guess of [0, 5000, 3_000_000]) {
      let trials = 0;
      const answer = await largestThatFits(async (count) => ++trials && count <= most, 100, guess);
      assert(answer <= most && answer * 1.1 >= most, `${answer} for ${most}`);
      // The least and the guess; doublings or halvings to the far side; four bisections, as they round.
      const doublings = Math.ceil(Math.abs(Math.log2(most / Math.max(guess, 200))));
      assert(trials <= 2 + doublings + 4, `${trials} trials for ${most}`);
    }
  }
});

test("none fit where the least does not", async () => {
  assert.equal(await largestThatFits(async (count) => count < 100, 100, 5000), 0);
});
