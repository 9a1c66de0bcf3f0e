// The editor, its drafts, and passing a scene on.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { deflateSync } from "node:zlib";
import {
  assertLaidOut,
  DESKTOP,
  editorText,
  native,
  open,
  PHONE,
  pageTest,
  retype,
  SMALL,
  screenshot,
  textAppears,
  until,
} from "./support.js";

/** So many births a second, that each last 2 s. */
const vent = (rate) =>
  `[[body]]\nname = "vent"\n\n[[emitter]]\non = "vent"\nrate = ${rate}\nlifetime = 2\nlifetime_spread = 0\n`;
const isVentOf = (rate) => (now) => now.time > 2.1 && Math.abs(now.alive - 2 * rate) <= 1;
const stored = (page) => page.evaluate(() => Object.values(localStorage).sort());
const linkTo = (text) => `?scene=fountain#text=${deflateSync(text).toString("base64url")}`;

/** New text ends a pause, which shows that it has begun to run however late the test looks. */
async function pause(page) {
  await page.focus("canvas");
  await page.keyboard.press("KeyP");
  return until(page, (now) => now.isPaused);
}

async function downloaded(page) {
  const [file] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  return file.path();
}

pageTest("an edit runs, an error shows in place, and neither is lost on a reload", SMALL, async (page) => {
  await open(page, "?scene=fountain&edit");
  const original = await editorText(page);
  await retype(page, vent(250));
  await until(page, isVentOf(250));

  await page.keyboard.insertText("raddius = '<b>é🐟'");
  await textAppears(page, "#verdict", /line 9: .*raddius.*did you mean `radius`/);
  const [typed, before] = [await editorText(page), await until(page, isVentOf(250))];
  await until(page, (now) => isVentOf(250)(now) && now.time > before.time);
  await page.reload();
  await textAppears(page, "#problem", "does not run");
  assert.equal(await editorText(page), typed);
  assert.equal((await page.locator(".cm-lintRange-error").allTextContents()).join(""), "raddius = '<b>é🐟'");
  assert.equal(await readFile(await downloaded(page), "utf8"), typed);

  await page.click("#go-to-line");
  await page.keyboard.press("Delete");
  await page.reload();
  assert.equal((await until(page, isVentOf(250))).scene, "fountain");
  await page.selectOption("#scene", "swirl");
  await page.selectOption("#scene", "fountain");
  assert.equal(await editorText(page), vent(250));
  await retype(page, `#${"-".repeat(250_000)}`);
  await textAppears(page, "#verdict", "250,000 characters");
  await page.click("#start-over");
  await textAppears(page, "#verdict", "Running");
  assert.deepEqual([await editorText(page), await stored(page)], [original, []]);
});

pageTest("keys complete with their units, a comment moves no camera, and every effect runs", SMALL, async (page) => {
  await open(page, "?scene=fountain&edit");
  const before = await pause(page);
  await page.focus("#source");
  await page.keyboard.press("End");
  await page.keyboard.type("!");
  const after = await until(page, (now) => !now.isPaused);
  assert(Math.hypot(...after.eye.map((its, axis) => its - before.eye[axis])) < 0.5 + 5 * after.time);

  await page.keyboard.press("Control+End");
  await page.keyboard.type("wobb");
  await textAppears(page, ".cm-completionInfo", "in metres");
  await screenshot(page, "completion");
  await textAppears(page, "#verdict", "wobb");
  await page.locator(".cm-completionLabel", { hasText: "wobble" }).click();
  assert.match(await editorText(page), /\nwobble$/);
  await textAppears(page, "#verdict", "line");

  const effects = await page.locator("#library option", { hasText: "Effect" }).allTextContents();
  assert.equal(effects.length, native("scenes", "effects").match(/^\[\[effect\]\]/gm).length);
  for (const label of effects) {
    await pause(page);
    await page.selectOption("#library", { label });
    await until(page, (now) => !now.isPaused);
    await until(page, (now) => now.time > 0.9 && now.alive > 20);
    assert.match(await page.textContent("#verdict"), /^Running. What/);
    await screenshot(page, label.slice("Effect: ".length));
  }
});

pageTest(
  "a link shows the edit in a fresh profile, and overwrites no draft",
  SMALL,
  async (page, _, inFreshProfile) => {
    await open(page, "?scene=fountain&edit");
    await retype(page, vent(250));
    await page.waitForURL(/#text=/);
    const link = page.url();
    await page.close();

    const friend = await inFreshProfile();
    await friend.addInitScript((text) => localStorage.setItem("wakeline.draft.fountain", text), vent(50));
    await friend.goto(link);
    await until(friend, isVentOf(250));
    await retype(friend, vent(100));
    assert.deepEqual(await stored(friend), [vent(100), vent(50)]);
    assert((await open(friend, "?scene=fountain")).alive > 90_000);
    await friend.click("#resume");
    await until(friend, isVentOf(100));
  },
);

pageTest("a link that is cut, huge or no scene gets a message, and the plain scene", SMALL, async (page) => {
  for (const [link, words] of [
    [linkTo(vent(250)).slice(0, -9), "cut short"],
    [linkTo("#".repeat(50e6)), "250,000 characters"],
    [linkTo("[[emitter]]\n'<b>' = 1"), "line 2"],
  ]) {
    await page.goto("about:blank");
    const { alive } = await open(page, link.replace("#", "&bubbles=1k#"));
    await textAppears(page, "#problem", words);
    assert(Math.abs(alive - 1000) < 20);
  }
});

pageTest("two tabs on one draft agree in text, picture and verdict", SMALL, async (page) => {
  await open(page, "?scene=fountain&bubbles=1k&edit");
  await retype(page, "rate =");
  await page.waitForURL(/#text=/);
  const other = await page.context().newPage();
  await other.goto(page.url().replace("&bubbles=1k", ""));
  await textAppears(other, "#verdict", "line 1");
  await retype(page, vent(250));
  await textAppears(other, "#verdict", "Running");
  await until(other, isVentOf(250));
  assert.equal(await editorText(other), vent(250));
});

pageTest("a file opens by the button or a drop, and a held count is said and downloaded", SMALL, async (page) => {
  await open(page, "?scene=fountain&bubbles=1k&edit");
  const asNotepadSaves = Buffer.from(`\ufeff${vent(250).replaceAll("\n", "\r\n")}`, "utf16le");
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.click("#open")]);
  await chooser.setFiles({ name: "vent.toml", mimeType: "text/plain", buffer: asNotepadSaves });
  await until(page, isVentOf(250));

  const drop = async (text) => {
    const dataTransfer = await page.evaluateHandle((contents) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([contents], "dropped.toml"));
      return transfer;
    }, text);
    await page.dispatchEvent("#source", "drop", { dataTransfer });
  };
  await drop("\0PNG");
  await textAppears(page, "#problem", /dropped.toml.*not UTF-8/);
  await drop(`seed = 4\nhold = { bubbles = 70 }\n${vent(100)}`);
  await until(page, (now) => now.held.bubbles === 70);
  await page.fill("#bubbles", "3k");
  await page.keyboard.press("Enter");
  await textAppears(page, "#verdict", "3k bubbles are held");
  await until(page, (now) => now.held.bubbles === 3000);
  const { bubbles } = JSON.parse(native("run", await downloaded(page), "--time", "5", "--json", "-"));
  assert(Math.abs(bubbles.alive - 3000) <= 60);
});

pageTest("on a small phone with its keyboard up, a bad line can be seen and mended", PHONE, async (page) => {
  await page.setViewportSize({ width: 375, height: 553 });
  await open(page, "?scene=fountain&bubbles=1k");
  await page.tap("#edit");
  await retype(page, `${vent(250)}qqqq = 1`);
  await textAppears(page, "#verdict", "the keys are");
  for (const height of [553, 260]) {
    await page.setViewportSize({ width: 375, height });
    await page.tap("#go-to-line");
    await assertLaidOut(page, "#editor :is(button, select, #sheet, #verdict), canvas");
    const sheet = await page.locator("#sheet").boundingBox();
    await page.waitForFunction(({ y, height }) => {
      const { top, bottom } = document.querySelector(".cm-lintRange-error").getBoundingClientRect();
      return top >= y && bottom <= y + height;
    }, sheet);
    assert(sheet.height > 120);
    await screenshot(page, `phone-editor-${height}`);
  }
  await page.keyboard.press("Backspace");
  await textAppears(page, "#verdict", "Running");
  await page.tap("#close");
  assert(await page.isHidden("#editor"));
});

pageTest("an edit that the browser will not store still runs, with a warning", DESKTOP, async (page) => {
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await open(page, "?scene=maelstrom&edit");
  await screenshot(page, "desktop-editor");
  await retype(page, vent(250));
  await textAppears(page, "#verdict", "download it to keep it");
  await until(page, (now) => now.time < 2 && now.alive <= 500);
});
