// What the page works out from a scene's text, with no browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { keysAfter, tablesAfter } from "../site/completion.js";
import { withChoices } from "../site/texts.js";

test("the table of a key is found through headers, lists, inline tables and dots", () => {
  for (const [before, tables] of [
    ["", []],
    ["[[", []],
    ["[water]\n[[effect.", ["effect"]],
    ["[[emitter]] # [water]\non = 'a = {'\n", ["emitter"]],
    ["[submarine.torpedo]\ntrail = { offset = [1, 2, 3], ", ["submarine", "torpedo", "trail"]],
    ["[[effect]]\nemitters = [\n  { burst = 1 },\n  { children = { ", ["effect", "emitters", "children"]],
    ["[[body]]\nsolid = { sphere = 1 }\nsolid.", ["body", "solid"]],
    ["[[body]]\nposition = [1, ", undefined],
    ["[[body]]\nname = ", undefined],
    ["[[body]]\n# a ", undefined],
  ]) {
    assert.deepEqual(tablesAfter(before), tables, before);
  }
});

test("a nested table has its own keys, and their meanings lose their markup", () => {
  const keys = [
    ["torpedo", "count", "Copies."],
    ["submarine.torpedo", "team", "Of its [`Target`](crate::Target) or [`Pose`]."],
  ];
  assert.deepEqual(keysAfter(keys, "[submarine.torpedo]\n"), [{ name: "team", meaning: "Of its Target or Pose." }]);
  assert.equal(keysAfter(keys, "[[torpedo]]\n")[0].name, "count");
});

test("held counts and a seed take the place of the file's own", () => {
  const text = "seed = 1\n[hold]\nbubbles = 0\n\n[[body]]\nname = 'seed'\n";
  const held = { bubbles: 50, torpedoes: null, cameras: 2 };
  assert.equal(
    withChoices(text, held, "9"),
    "seed = 9\n[[body]]\nname = 'seed'\n\n[hold]\nbubbles = 50\ncameras = 2\n",
  );
});
