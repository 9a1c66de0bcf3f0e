// The picture, its input, and what the page says when it cannot run.

import assert from "node:assert/strict";
import {
  assertLaidOut,
  coloursInPicture,
  DESKTOP,
  home,
  native,
  open,
  PHONE,
  pageTest,
  SMALL,
  screenshot,
  status,
  textAppears,
  until,
} from "./support.js";

const stageSize = (page) => page.locator("#stage").evaluate((its) => [its.clientWidth, its.clientHeight]);
const canvasSize = (page) => page.locator("canvas").evaluate(({ width, height }) => [width, height]);

pageTest("?check gives the native checksum", SMALL, async (page) => {
  await page.goto(`${home}index.html?check`);
  const { checksum } = JSON.parse(native("run", "aqua", "--time", "8", "--hz", "64", "--json", "-"));
  assert.equal(await page.locator("#checksum").textContent(), checksum);
});

pageTest("keys and the mouse fire, steer, pause and change the counts", SMALL, async (page) => {
  const first = await open(page, "?bubbles=2k");
  assert.deepEqual([first.scene, first.launches], ["aqua", 0]);
  await page.keyboard.press("Space");
  const fired = await until(page, (now) => now.launches === 1);
  await page.keyboard.down("KeyA");
  await until(page, (now) => now.heading > fired.heading + 0.2 && now.time > fired.time + 1);
  await page.keyboard.up("KeyA");
  await page.mouse.click(450, 150);
  await until(page, (now) => now.launches === 2);

  await page.keyboard.press("Control+Digit2");
  await page.keyboard.press("Digit2");
  await page.waitForURL(/bubbles=4000$/);
  assert.equal(await page.inputValue("#bubbles"), "4000");
  await page.keyboard.press("KeyP");
  const paused = await until(page, (now) => now.isPaused);
  await page.keyboard.press("Period");
  const stepped = await until(page, (now) => now.time > paused.time);
  assert(Math.abs(stepped.time - paused.time - 1 / 60) < 1e-9);

  // Antialiasing and insets each draw into targets of another kind.
  for (const key of ["KeyX", "KeyI", "KeyB", "KeyN"]) await page.keyboard.press(key);
  const [picture] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("KeyK")]);
  assert.equal(picture.suggestedFilename(), "wakeline.png");
  assert((await coloursInPicture(page)) > 500);
});

pageTest("Enter goes through every built-in scene, and each is drawn", SMALL, async (page) => {
  const names = native("scenes").match(/^\S+/gm);
  await open(page, `?scene=${names[0]}&bubbles=5k`);
  assert.deepEqual(await page.locator("#scene option").allTextContents(), names);
  for (const name of names) {
    await until(page, (now) => now.scene === name);
    assert.match(page.url(), new RegExp(`scene=${name}`));
    assert((await coloursInPicture(page)) > 200, name);
    await screenshot(page, name);
    await page.keyboard.press("Enter");
  }
});

pageTest("a locked shot hits, and the ride shows it and returns", SMALL, async (page) => {
  await open(page, "?bubbles=20k");
  await page.keyboard.press("KeyZ");
  await until(page, (now) => now.isLocked);
  await page.keyboard.press("Space");
  await page.keyboard.press("KeyT");
  await until(page, (now) => now.isRiding);
  const hit = await until(page, (now) => now.hits === 1);
  await screenshot(page, "hit");
  assert(hit.isRiding && !hit.isLocked);
  await until(page, (now) => now.time > hit.time + 0.7);
  await screenshot(page, "after-hit");
  assert((await until(page, (now) => !now.isRiding)).time > hit.time + 2);
});

pageTest("the mouse turns and zooms an orbit camera, even while paused", SMALL, async (page) => {
  await open(page, "?scene=fountain&bubbles=1k");
  await page.keyboard.press("KeyP");
  const bearing = ({ eye }) => Math.atan2(eye[0], eye[2]);
  const range = ({ eye }) => Math.hypot(eye[0], eye[2]);
  const before = await until(page, (now) => now.isPaused);
  await page.mouse.move(400, 200);
  await page.mouse.down();
  await page.mouse.move(300, 200);
  await page.mouse.up();
  // 100 points are 0.7 radians, and the camera was a little behind its goal.
  const turned = await until(page, (now) => Math.abs(bearing(now) - bearing(before) - 0.7) < 0.15);
  await page.mouse.wheel(0, -100);
  await until(page, (now) => range(now) < 0.95 * range(turned));
});

pageTest("it opens with a count of its own, and follows the window up to a density of 2", DESKTOP, async (page) => {
  const first = await open(page, "");
  assert(first.autoCount >= 20_000 && first.alive > 19_000 && first.held.bubbles === null);
  assert.deepEqual(await canvasSize(page), await stageSize(page));
  await assertLaidOut(page, "canvas, #dock :is(button, input, select, p)");
  await screenshot(page, "desktop");
  const devtools = await page.context().newCDPSession(page);
  for (const [width, deviceScaleFactor, density] of [
    [401, 1, 1],
    [400, 1.5, 1.5],
    [360, 3, 2],
  ]) {
    await devtools.send("Emulation.setDeviceMetricsOverride", { width, height: 300, deviceScaleFactor, mobile: false });
    await page.waitForFunction((wanted) => document.querySelector("canvas").width === wanted, width * density);
    assert(Math.abs((await canvasSize(page))[1] - (await stageSize(page))[1] * density) <= 1);
    assert((await coloursInPicture(page)) > 500);
  }
});

pageTest("on a phone nothing is covered either way up, and all of the helm works by touch", PHONE, async (page) => {
  await open(page, "?bubbles=20k");
  for (const [width, height] of [
    [560, 360],
    [360, 560],
  ]) {
    await page.setViewportSize({ width, height });
    const boxes = await assertLaidOut(page, "canvas, #dock :is(button, input, select)");
    assert(boxes.length >= 10 && boxes.every((box) => box.height >= 44 && box.width >= 40));
    // This is the hint that opens the list of commands, and closes it again.
    for (const name of ["commands", "picture"]) {
      await until(page, () => true);
      await page.touchscreen.tap(150, 40);
      await until(page, () => true);
      await screenshot(page, `phone-${width}-${name}`);
    }
  }

  const devtools = await page.context().newCDPSession(page);
  const touch = (type, ...touchPoints) => devtools.send("Input.dispatchTouchEvent", { type, touchPoints });
  const { heading } = await until(page, () => true);
  await touch("touchStart", { x: 100, y: 200 });
  await touch("touchMove", { x: 200, y: 200 });
  await until(page, (now) => Math.sin(now.heading - heading) < -0.3);
  await touch("touchEnd");
  assert.equal((await until(page, () => true)).launches, 0);
  await page.touchscreen.tap(150, 250);
  const fired = await until(page, (now) => now.launches === 1);
  await until(page, (now) => now.time > fired.time + 1);
  await page.getByRole("button", { name: "Fire" }).tap();
  await until(page, (now) => now.launches === 2);

  // A tap is a second of full throttle, at 2 m/s².
  await page.getByRole("button", { name: "Faster" }).tap();
  const fast = await until(page, (now) => now.speed > fired.speed + 1.5);
  await page.getByRole("button", { name: "Slower" }).tap();
  await until(page, (now) => now.speed < fast.speed - 1);
});

pageTest("a hidden tab is paused, and does not catch up", SMALL, async (page) => {
  await open(page, "?scene=fountain&bubbles=1k");
  // A headless browser never hides a tab by itself.
  const [hidden, stillHidden, woken] = await page.evaluate(async () => {
    const { picture } = (await import("./main.js")).demo;
    const hide = (value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
      return picture.status.time;
    };
    const times = [hide(true)];
    await new Promise((done) => setTimeout(done, 500));
    times.push(hide(false));
    await new Promise((done) => picture.addEventListener("frame", done, { once: true }));
    return [...times, picture.status.time];
  });
  assert.equal(stillHidden, hidden);
  assert(Math.abs(woken - hidden - 1 / 60) < 1e-9);
});

pageTest(
  "a lost context, and a browser with no WebGL or SIMD, each get a plain message",
  SMALL,
  async (page, faults) => {
    await open(page, "?scene=fountain&bubbles=1k");
    await page
      .locator("canvas")
      .evaluate((its) => its.getContext("webgl2").getExtension("WEBGL_lose_context").loseContext());
    await textAppears(page, "#notice", "took away the graphics context");
    assert.match(faults.splice(0).join(), /^(WebGL: CONTEXT_LOST_WEBGL: loseContext: context lost)?$/);
    await page.setViewportSize({ width: 500, height: 400 });
    await Promise.all([page.waitForEvent("load"), page.click("#reload")]);
    assert.equal((await until(page, () => true)).held.bubbles, 1000);

    await page.addInitScript(() => Object.assign(WebAssembly, { validate: () => false }));
    await page.reload();
    await textAppears(page, "#notice", "no WebAssembly SIMD");
    await page.addInitScript(() => Object.assign(HTMLCanvasElement.prototype, { getContext: () => null }));
    await page.reload();
    await textAppears(page, "#notice", "no WebGL 2");
    assert.equal(await status(page), undefined);
  },
);

pageTest("progress shows while the module loads, and a damaged one is named", SMALL, async (page) => {
  await page.route("**/wakeline.wasm", async (route) => {
    await page.locator("#progress").waitFor();
    await route.fulfill({ body: "<html>" });
  });
  await page.goto(home, { waitUntil: "commit" });
  await textAppears(page, "#notice", "wakeline.wasm is damaged");
});
