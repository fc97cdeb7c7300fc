import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { cli, folder, script } from '../support/child';
import { BROWSER, details, inView, launch, load, open, PHONE, poll, press, texts } from './browser';
import { PAGES, STALLS } from './programs';

const MARKUP = '</script><!--<script><img src=x onerror="window.hacked=1"> &amp; $& 日本語';
const PRINTS_MARKUP = `console.log(${JSON.stringify(MARKUP)});`;

describe.runIf(BROWSER)('every page', () => {
  beforeAll(launch, 120_000);

  test.each([['trace'], ['race', '-n', '1']])(
    "in a page of %s, a script's markup stays text",
    async (...args) => {
      const page = await open([...args, script(PRINTS_MARKUP, '<b>name.js')]);
      expect(await page.locator('main').innerText()).toContain(MARKUP);
      expect(await page.title()).toContain('<b>name.js');
      expect(
        await page.evaluate(() => [window.hacked, document.querySelectorAll('img, b').length]),
      ).toEqual([undefined, 0]);
    },
  );

  test.each(
    ['trace', 'profile'].flatMap((name) => [
      [name, 'threw', "throw new RangeError('too far')", /RangeError: too far/],
      [name, 'exited with 3', 'process.exit(3)', /\b3\b/],
      [name, 'was signalled', "process.kill(process.pid, 'SIGKILL')", /SIGKILL/],
    ]),
  )('a %s of a script that %s says so at the top', async (name, _, ends, words) => {
    const path = join(folder(), 'page.html');
    await cli([name, '--html', path, script(`setTimeout(() => { ${ends}; }, 20);`)]);
    expect(await texts(await load(path), '.ending.failed')).toEqual([expect.stringMatching(words)]);
  });

  test.each(['trace', 'profile'])('in a %s, a clean ending raises no alarm', async (name) => {
    expect(await texts(await open([name, script('')]), '.ending, .warning')).toEqual([]);
  });

  test.each(PAGES)('at 400 px, a %s fits and its text can be read', async (_, command) => {
    const page = await open(command, PHONE);
    const { widths, smallest } = await page.evaluate(() => {
      const boxes = [document.documentElement, ...document.querySelectorAll('.table, .chart')];
      const sizes = [...document.querySelectorAll('text, td, p, li')].map((element) => {
        const { a = 1, b = 0 } = element.getScreenCTM?.() ?? {};
        return Math.hypot(a, b) * Number.parseFloat(getComputedStyle(element).fontSize);
      });
      return { widths: boxes.map((box) => box.scrollWidth), smallest: Math.min(...sizes) };
    });
    expect(Math.max(...widths)).toBe(400);
    expect(smallest).toBeGreaterThanOrEqual(12);
  });

  test.each(['trace', 'profile'])(
    'at 400 px, the details of a %s stay on the screen',
    async (name) => {
      const page = await open([name, script(STALLS)], PHONE);
      for (const part of ['h1', 'canvas']) {
        await page.locator(part).scrollIntoViewIfNeeded();
        const { y, height } = await page.locator('.details').boundingBox();
        expect([y >= 0, y + height <= 760]).toEqual([true, true]);
      }
      expect(await details(page)).toContain('iteration');
    },
  );

  test('on the timeline, a swipe up scrolls the page and a swipe across pans', async () => {
    const page = await open(['profile', script(STALLS)], PHONE);
    const session = await page.context().newCDPSession(page);
    const swipe = async (dx, dy) => {
      const box = await page.locator('canvas').boundingBox();
      const touch = (type, ...touchPoints) =>
        session.send('Input.dispatchTouchEvent', { type, touchPoints });
      const at = (i) => ({ x: 200 + (dx * i) / 10, y: box.y + 150 + (dy * i) / 10 });
      await touch('touchStart', at(0));
      for (let i = 1; i <= 10; i++) await touch('touchMove', at(i));
      await touch('touchEnd');
    };
    await press(page, '+', '+');
    const [from] = await inView(page);
    await swipe(100, 0);
    await poll(async () => (await inView(page))[0]).toBeLessThan(from);
    await swipe(0, -120);
    await poll(() => page.evaluate(() => scrollY)).toBeGreaterThan(0);
  });
});
