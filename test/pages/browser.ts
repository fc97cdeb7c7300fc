import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished } from 'vitest';
import { cli, folder } from '../support/child';

/** The first of `names` on PATH. If there is none, the tests that need it are skipped. */
export function findBrowser(title, names) {
  const paths = process.env.PATH.split(delimiter).flatMap((dir) =>
    names.map((name) => join(dir, name)),
  );
  const found = paths.find((path) => existsSync(path));
  if (found) return found;
  const reason = `no ${title} on PATH`;
  if (process.env.UVSCOPE_REQUIRE_BROWSER) throw new Error(`The pages cannot be tested: ${reason}`);
  process.stderr.write(`Skipping the tests of the HTML pages in a browser: ${reason}.\n`);
}

export const BROWSER = findBrowser('Chromium', ['chromium', 'chromium-browser', 'google-chrome']);

export const PHONE = { viewport: { width: 400, height: 760 }, hasTouch: true };

let browser;

export async function launch() {
  const { chromium } = await import('playwright-core');
  browser = await chromium.launch({
    executablePath: BROWSER,
    args: ['--disable-gpu', '--disable-quic'],
  });
}

afterAll(() => browser?.close(), 60_000);

/** Runs a command with `--html`, and gives the page's path. */
export async function write([name, ...args]) {
  const path = join(folder(), 'page.html');
  expect((await cli([name, '--html', path, ...args])).stderr).toBe('');
  return path;
}

/** Goes to a page, which must log no error and ask for nothing else by the end of the test. */
export async function visit(page, path) {
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => message.type() === 'error' && problems.push(message.text()));
  page.on(
    'request',
    (request) => request.url().endsWith('page.html') || problems.push(request.url()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(problems).toEqual([]);
  });
  await page.goto(pathToFileURL(path).href, { timeout: 90_000 });
  return page;
}

export async function load(path, options = {}) {
  return visit(await browser.newPage({ viewport: { width: 1200, height: 900 }, ...options }), path);
}

export async function open(command, options) {
  return load(await write(command), options);
}

export const poll = (read) => expect.poll(read, { timeout: 30_000 });
export const texts = (page, selector) => page.locator(selector).allTextContents();
export const details = (page) => page.locator('.details').innerText();
export const dataOf = (page) =>
  page.evaluate(() => JSON.parse(document.getElementById('data').textContent));

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Presses a key until the details match. */
export async function pressUntil(page, key, pattern) {
  for (let i = 0; i < 300 && !pattern.test(await details(page)); i++) await press(page, key);
  expect(await details(page)).toMatch(pattern);
}

/** The times at the edges of the timeline, in milliseconds. */
export async function inView(page) {
  const label = await page.locator('canvas').getAttribute('aria-label');
  return label.match(/[\d.]+(?= ms)/g).map(Number);
}

/** The height of the middle of a lane, from the top of the canvas. */
export async function laneY(page, lane) {
  return 40 + 28 * (await dataOf(page)).lanes.indexOf(lane);
}

/** The share of the pixels along the middle of a lane that are solid and of a colour of the style sheet's. */
export async function painted(page, lane, colour) {
  return page.evaluate(
    ([y, name]) => {
      const canvas = document.querySelector('canvas');
      const hex = getComputedStyle(canvas).getPropertyValue(name);
      const wanted = [...hex.match(/\w\w/g).map((pair) => Number.parseInt(pair, 16)), 255];
      const { data, width } = canvas.getContext('2d').getImageData(76, y, canvas.width - 88, 1);
      let count = 0;
      for (let x = 0; x < width; x++)
        count += wanted.every((value, i) => data[4 * x + i] === value);
      return count / width;
    },
    [await laneY(page, lane), `--${colour}`],
  );
}
