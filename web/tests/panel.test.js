// The panel, the address and the editor.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { DESKTOP, open, pageTest, SMALL, screenshot, textAppears, until } from "./support.js";

/** 250 births a second that each last 2 s keep 500 alive. */
const VENT = '[[body]]\nname = "vent"\n\n[[emitter]]\non = "vent"\nrate = 250\nlifetime = 2\nlifetime_spread = 0\n';
const isTheVent = (now) => now.time > 2.1 && Math.abs(now.alive - 500) <= 1;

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
    [{ scene: "Fountain", bubbles: "201M", seed: "-1" }, ["200,000,000", "seed “-1”"], null],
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
    assert.equal(await page.locator("#problem *").count(), 0);
    assert.equal(held.bubbles, bubbles);
  }
});

pageTest("an edit runs, an error shows its line, and neither is lost on a reload", SMALL, async (page) => {
  await page.context().grantPermissions(["clipboard-read", "clipboard-write"]);
  await open(page, "?scene=fountain");
  await page.click("#edit");
  const original = await page.inputValue("#source");
  await page.evaluate((text) => navigator.clipboard.writeText(text), VENT);
  await page.keyboard.press("Control+A");
  await page.keyboard.press("Control+V");
  await until(page, isTheVent);

  await page.keyboard.type("raddius = '<b>é🐟'");
  await textAppears(page, "#verdict", /line 9: .*raddius.*did you mean `radius`/);
  const [typed, before] = [await page.inputValue("#source"), await until(page, isTheVent)];
  await until(page, (now) => isTheVent(now) && now.time > before.time);
  await page.reload();
  await textAppears(page, "#problem", "does not run");
  assert.equal(await page.inputValue("#source"), typed);
  assert.equal(await page.textContent("#gutter .fault"), "9");
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  assert.equal(await readFile(await file.path(), "utf8"), typed);

  await page.click("#go-to-line");
  await page.keyboard.press("Delete");
  await page.reload();
  assert.equal((await until(page, isTheVent)).scene, "fountain");
  await page.selectOption("#scene", "swirl");
  await page.selectOption("#scene", "fountain");
  assert.equal(await page.inputValue("#source"), VENT);
  await page.fill("#source", `#${"-".repeat(250_000)}`);
  await textAppears(page, "#verdict", "250,000 characters");
  await page.click("#start-over");
  await textAppears(page, "#verdict", "Running");
  assert.equal(await page.inputValue("#source"), original);
});

pageTest("an edit that the browser will not store still runs, with a warning", DESKTOP, async (page) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await open(page, "?scene=maelstrom&edit");
  await screenshot(page, "desktop-editor");
  await page.fill("#source", VENT);
  await textAppears(page, "#verdict", "download it to keep it");
  await until(page, (now) => now.time < 2 && now.alive <= 500);
});

pageTest("How many fit? answers, can be stopped, and leaves the page answering", SMALL, async (page) => {
  await open(page, "?scene=fountain&bubbles=2k");
  await page.click("#fit");
  await textAppears(page, "#answer", "Simulating");
  await page.getByRole("button", { name: "Stop" }).click();
  await page.getByRole("button", { name: "How many fit?" }).click();
  await textAppears(page, "#answer", /fit a 60 Hz frame in this window.*steps and packs [\d,]+ in/);
  const shown = (await page.textContent("#answer")).match(/^About ([\d,]+)/)?.[1].replaceAll(",", "");
  await until(page, (now) => now.held.bubbles === Number(shown ?? 2000));
  await screenshot(page, "fit");
});
