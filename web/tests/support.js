// A plain file server for the built site, and headless Chromium pages that fail on any error.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { basename, extname, join } from "node:path";
import { after, test } from "node:test";
import { chromium } from "playwright-core";

const { WAKELINE_SITE: site, WAKELINE_PROGRAM: program, WAKELINE_SCREENSHOTS: screenshots } = process.env;
assert(site && program, "run these through scripts/web-test.sh");

/** It has no type for `.wasm`, as many servers have not. */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml" };
/** Far longer than any wait. It only keeps a failure from hanging. */
const PATIENCE_MS = Number(process.env.WAKELINE_PATIENCE_MS ?? 300_000);
/** A software driver draws by the pixel, so most tests use few. */
export const SMALL = { viewport: { width: 760, height: 480 } };
export const DESKTOP = { viewport: { width: 1280, height: 720 } };
export const PHONE = { viewport: { width: 360, height: 560 }, deviceScaleFactor: 1, hasTouch: true, isMobile: true };

const server = createServer(async ({ url }, response) => {
  const { pathname } = new URL(url, "http://localhost");
  const name = pathname.endsWith("/") ? "index.html" : basename(pathname);
  const contents = pathname.startsWith("/some/folder/") && (await readFile(join(site, name)).catch(() => null));
  response.statusCode = contents ? 200 : 404;
  response.setHeader("Content-Type", TYPES[extname(name)] ?? "application/octet-stream");
  response.end(contents || "");
}).listen(0, "127.0.0.1");
await once(server, "listening");
export const home = `http://127.0.0.1:${server.address().port}/some/folder/`;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"],
});
after(async () => {
  await browser.close();
  server.close();
});

export const native = (...words) => execFileSync(program, words, { encoding: "utf8" });

/** A test with a page of its own. It fails on a console error or warning, a dialog or another host. */
export function pageTest(name, device, body) {
  test(name, async () => {
    const [contexts, faults] = [[], []];
    const inFreshProfile = async () => {
      const context = await browser.newContext(device);
      contexts.push(context);
      context.setDefaultTimeout(PATIENCE_MS);
      context.on("console", (line) => ["error", "warning"].includes(line.type()) && faults.push(line.text()));
      context.on("weberror", (error) => faults.push(error.error().stack));
      context.on("request", (request) => request.url().startsWith(home) || faults.push(request.url()));
      context.on("dialog", (dialog) => {
        if (dialog.type() === "alert") faults.push(dialog.message());
        return dialog.accept();
      });
      return context.newPage();
    };
    try {
      await body(await inFreshProfile(), faults, inFreshProfile);
    } finally {
      for (const context of contexts) await context.close();
      assert.deepEqual(faults, []);
    }
  });
}

export const status = (page) => page.evaluate(async () => (await import("./main.js")).demo?.picture.status);

/** The status of the first frame from now that passes `isWanted`, once no scene is warming up. */
export async function until(page, isWanted) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    await page.evaluate(() => new Promise(requestAnimationFrame));
    const now = await status(page);
    if (now?.warmedUp === null && now.scene !== "" && isWanted(now)) return now;
    assert(Date.now() < deadline, `never ${isWanted}; last ${JSON.stringify(now)}`);
  }
}

export async function open(page, query) {
  await page.goto(`${home}index.html${query}`);
  return until(page, () => true);
}

export const textAppears = (page, selector, hasText) => page.locator(selector).filter({ hasText }).waitFor();

/** How many colours a grid of the picture's pixels has. A blank or failed picture has very few. */
export function coloursInPicture(page) {
  return page.evaluate(async () => {
    const { picture } = (await import("./main.js")).demo;
    const copy = new OffscreenCanvas(96, 54).getContext("2d");
    await new Promise((done) => {
      const take = () => done(copy.drawImage(document.querySelector("canvas"), 0, 0, 96, 54));
      picture.addEventListener("frame", take, { once: true });
    });
    return new Set(new Uint32Array(copy.getImageData(0, 0, 96, 54).data.buffer)).size;
  });
}

export async function screenshot(page, name) {
  if (screenshots) await page.screenshot({ path: join(screenshots, `${name}.png`) });
}

export const editorText = (page) => page.evaluate(async () => (await import("./main.js")).demo.editor.text);

/** Replaces all of the editor's text, as a paste does. */
export async function retype(page, text) {
  await page.focus("#source");
  await page.keyboard.press("Control+A");
  await page.keyboard.insertText(text);
}

/** Every one of these that shows is wholly in the window, and none covers another. Gives their boxes. */
export async function assertLaidOut(page, selector) {
  const { width, height } = page.viewportSize();
  const boxes = await page
    .locator(selector)
    .evaluateAll((all) => all.map((its) => its.getBoundingClientRect().toJSON()));
  const shown = boxes.filter((box) => box.width > 0 && box.height > 0);
  for (const box of shown) {
    const covers = (other) =>
      Math.min(box.right, other.right) - Math.max(box.left, other.left) > 0.5 &&
      Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top) > 0.5;
    assert(box.left >= 0 && box.top >= 0 && box.right < width + 0.5 && box.bottom < height + 0.5, JSON.stringify(box));
    assert.equal(shown.filter(covers).length, 1, JSON.stringify(box));
  }
  return shown;
}
