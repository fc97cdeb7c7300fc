import { beforeAll, describe, expect, test } from 'vitest';
import { script } from '../support/child';
import { EXACT } from '../support/library';
import { BROWSER, launch, open } from './browser';

const MARKUP = '</script><!--<script><img src=x onerror="window.hacked=1"> &amp; $& 日本語';
const PRINTS_MARKUP = `console.log(${JSON.stringify(MARKUP)});`;
const STALLS = `setTimeout(function culprit() { for (const end = Date.now() + 400; Date.now() < end; ); }, 100);`;

const details = (page) => page.locator('.details').innerText();
const picture = (page) => page.evaluate(() => document.querySelector('canvas').toDataURL());
const poll = (read) => expect.poll(read, { timeout: 30_000 });

describe.runIf(BROWSER)('in Chromium', () => {
  beforeAll(launch, 120_000);

  test.runIf(EXACT)('the arrow keys step through a trace, and the diagram follows', async () => {
    const page = await open([
      'trace',
      script(`console.log('first');
      require('node:net').connect('/nonexistent').on('error', () => {
        console.log('second');
        setImmediate(() => console.log('third'));
      });`),
    ]);
    const press = async (key) => {
      await page.keyboard.press(key);
      return Promise.all(
        ['.node[aria-current]', '.latest'].map(async (part) =>
          (await page.locator(part).allTextContents()).join(),
        ),
      );
    };
    expect(await press('ArrowRight')).toEqual(['', '0 mainfirst']);
    expect(await press('ArrowRight')).toEqual(['timers', '0 mainfirst']);
    expect(await press('ArrowDown')).toEqual(['pending', '1 pendingsecond']);
    expect(await details(page)).toMatch(/pending, iteration 1.*stdout, via tick: second/s);
    const lit = [];
    for (let i = 0; i < 5; i++) lit.push((await press('ArrowRight'))[0]);
    expect(lit).toEqual(['idle', 'prepare', 'poll', 'check', 'check']);
    expect(await press('ArrowLeft')).toEqual(['check', '1 pendingsecond']);
    expect(await press('ArrowUp')).toEqual(['pending', '1 pendingsecond']);
  });

  test('a profile opens at its worst stall, zooms, and tells sleep from work under the pointer', async () => {
    const page = await open(['profile', script(STALLS)]);
    expect(await details(page)).toMatch(
      /^timers, .*stall: culprit: one slow callback.*script.cjs:1/s,
    );
    const lanes = await page.evaluate(
      () => JSON.parse(document.getElementById('data').textContent).lanes,
    );
    const box = await page.locator('canvas').boundingBox();
    const seen = new Set();
    for (let x = 80; x < box.width; x += 50) {
      await page.mouse.move(box.x + x, box.y + 40 + 28 * lanes.indexOf('asleep'));
      seen.add((await details(page)).split(',')[0]);
    }
    expect(seen).toContain('asleep in poll');
    const whole = await picture(page);
    await page.keyboard.press('+');
    await poll(() => picture(page)).not.toBe(whole);
    await page.keyboard.press('0');
    await poll(() => picture(page)).toBe(whole);
  });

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

  test('a race shows each outcome with its interval, and marks where they differ', async () => {
    const path = script(`const fs = require('node:fs'); fs.appendFileSync(__filename + '.n', '.');
      console.log('same'); console.log(fs.statSync(__filename + '.n').size === 1 ? 'rare' : 'usual');`);
    const page = await open(['race', '-n', '4', path]);
    expect(await page.locator('h3').allTextContents()).toEqual([
      '75% · 3 of 4 · 95%: 30% to 95.4% · exit code 0',
      '25% · 1 of 4 · 95%: 4.6% to 70% · exit code 0',
    ]);
    expect(await page.locator('mark').allTextContents()).toEqual(['> usual\n', '> rare\n']);
    expect(await page.locator('.bar').first().getAttribute('width')).toBe('75%');
  });

  test.each(['light', 'dark'])(
    'a sweep is readable when %s, and the keyboard reaches its points',
    async (scheme) => {
      const page = await open(['sweep', '-n', '20', '--gap', '0,1200'], scheme);
      for (let i = 0; i < 2; i++) await page.keyboard.press('Tab');
      expect(await page.locator(':focus').getAttribute('aria-label')).toBe(
        '1200 µs, 100%, 20 of 20, 84% to 100%',
      );
      const brightness = await page.evaluate(() => {
        const { color, backgroundColor } = getComputedStyle(document.body);
        return [color, backgroundColor].map((rgb) => Number(rgb.match(/\d+/g)[1]));
      });
      expect(
        Math.sign(brightness[0] - brightness[1]) *
          Math.floor(Math.abs(brightness[0] - brightness[1]) / 180),
      ).toBe(scheme === 'dark' ? 1 : -1);
    },
  );

  test('100,000 spans make a small document, and the last can be reached', async () => {
    const path = script(
      "(function again(n) { n ? setImmediate(again, n - 1) : console.log('done'); })(17_000);",
    );
    const page = await open(['trace', path]);
    const [spans, elements] = await page.evaluate(() => [
      JSON.parse(document.getElementById('data').textContent).spans.length,
      document.querySelectorAll('*').length,
    ]);
    expect([spans > 100_000, elements < 200]).toEqual([true, true]);
    await page.keyboard.press('ArrowDown');
    expect(await details(page)).toContain('check, iteration 17000');
  });
});
