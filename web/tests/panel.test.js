// The panel and the address.

import assert from "node:assert/strict";
import { open, pageTest, SMALL, screenshot, textAppears, until } from "./support.js";

pageTest("the keyboard alone works the panel, and the address holds its choices", SMALL, async (page) => {
  await open(page, "?scene=swirl&bubbles=2k&seed=5&utm_source=elsewhere");
  await page.keyboard.press("Escape");
  await page.locator("#scene:focus").waitFor();
  await page.keyboard.type("fo");
  await until(page, (now) => now.scene === "fountain");
  await page.keyboard.press("Tab");
  await page.keyboard.type("1.5k\n");
  const { alive, isPaused } = await until(page, (now) => now.held.bubbles === 1500);
  assert(Math.abs(alive - 1500) <= 15 && !isPaused);
  assert.equal(new URL(page.url()).search, "?scene=fountain&bubbles=1.5k&seed=5");
  assert(await page.isDisabled("#torpedoes"));

  await page.fill("#bubbles", "1,5k");
  await page.keyboard.press("Enter");
  await textAppears(page, "#problem", "decimal comma");
  assert.equal(await page.inputValue("#bubbles"), "1,5k");
  await page.reload();
  const again = await until(page, () => true);
  assert.deepEqual([again.scene, again.held.bubbles], ["fountain", 1500]);
});

pageTest("a bad or oversized value in the address gets a message, and stays text", SMALL, async (page) => {
  const markup = "<img src=x onerror=alert(1)>";
  const cases = [
    [{ scene: markup, cameras: markup, bubbles: "1k" }, [`scene “${markup}”`, "aqua", `cameras “${markup}”`], 1000],
    [{ scene: "Fountain", bubbles: "201M", seed: "-1" }, ["would work", "seed “-1”"], null],
    [{ scene: "fountain", bubbles: "150M" }, ["bubbles “150M”", "not enough memory"], null],
    [
      { scene: "fountain", bubbles: "1k", torpedoes: "5", cameras: "9".repeat(5000) },
      ["torpedoes “5”", "40 char"],
      1000,
    ],
  ];
  for (const [query, words, bubbles] of cases) {
    const { held } = await open(page, `?${new URLSearchParams(query)}`);
    const problem = await page.textContent("#problem");
    for (const word of words) assert(problem.includes(word) && problem.length < 500, `${word} in ${problem}`);
    assert.doesNotMatch(problem, /--|bench|200,000,000/);
    assert.equal(await page.locator("#problem *").count(), 0);
    assert.equal(held.bubbles, bubbles);
  }
});

pageTest(
  "after the panel is used the keys go to the picture, and a click to return does not fire",
  SMALL,
  async (page) => {
    await open(page, "?bubbles=2k");
    await page.click("#bubbles");
    await page.mouse.click(400, 200);
    const returned = await until(page, () => true);
    assert.equal((await until(page, (now) => now.time > returned.time + 0.3)).launches, 0);
    await page.click("#copy-link");
    await page.keyboard.press("Space");
    await until(page, (now) => now.launches === 1);
    await page.focus("#scene");
    await page.keyboard.press("KeyS");
    await page.keyboard.press("KeyP");
    const paused = await until(page, (now) => now.isPaused);
    assert.deepEqual([paused.scene, paused.launches], ["aqua", 1]);
    // The second view from here is from inside the hull.
    await page.keyboard.press("KeyV");
    await page.keyboard.press("KeyV");
    await until(page, (now) => now.isPaused && Math.hypot(...now.eye.map((its, axis) => its - paused.eye[axis])) > 5);
  },
);

pageTest("the keys for counts stop at sensible ends, and hold nothing for the next scene", SMALL, async (page) => {
  await open(page, "?scene=escort&cameras=2");
  for (const key of ["Digit1", "Digit3", "Digit5", "Digit5", "KeyP"]) await page.keyboard.press(key);
  assert.deepEqual((await until(page, (now) => now.isPaused)).held, { bubbles: 0, torpedoes: null, cameras: 1 });
  await page.keyboard.press("Enter");
  const { held } = await until(page, (now) => now.scene === "hunt");
  assert.deepEqual([held.torpedoes, held.cameras], [null, null]);
});

pageTest("How many fit? answers though the scene was paused, and can be stopped", SMALL, async (page) => {
  await open(page, "?scene=fountain&bubbles=2k");
  await page.click("#fit");
  await textAppears(page, "#answer", "Trying");
  await page.getByRole("button", { name: "Stop" }).click();
  await until(page, (now) => now.held.bubbles === 2000);
  await page.keyboard.press("KeyP");
  await until(page, (now) => now.isPaused);
  await page.getByRole("button", { name: "How many fit?" }).click();
  await textAppears(page, "#answer", /fit a \d+ Hz frame in this window.*(bubbles drawn|frames a second)/);
  const shown = (await page.textContent("#answer")).match(/^About ([\d,]+)/)?.[1].replaceAll(",", "");
  await until(page, (now) => now.held.bubbles === Number(shown ?? 2000));
  await screenshot(page, "fit");
});
