import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { folder, script, startCli } from '../support/child';
import { EXACT } from '../support/library';
import {
  BROWSER,
  dataOf,
  details,
  inView,
  laneY,
  launch,
  load,
  open,
  painted,
  poll,
  press,
  pressUntil,
  texts,
} from './browser';
import { SPIN, STALLS } from './programs';

const picture = (page) => page.evaluate(() => document.querySelector('canvas').toDataURL());
const MANY_LINES = "for (let i = 1; i <= 1500; i++) console.log('line', i);";

describe.runIf(BROWSER)('a timeline', () => {
  beforeAll(launch, 120_000);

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

  test('the selected stall stays in view through zooming and resizing, and keys pan', async () => {
    const page = await open(['profile', script(`${STALLS} setTimeout(() => {}, 1200);`)]);
    await press(page, '+', '+', '+', '+');
    expect(await painted(page, 'timers', 'timers')).toBeGreaterThan(0.9);
    const zoomed = await inView(page);
    await page.setViewportSize({ width: 500, height: 900 });
    await poll(() => page.evaluate(() => document.querySelector('canvas').width)).toBeLessThan(500);
    expect(await painted(page, 'timers', 'timers')).toBeGreaterThan(0.9);
    const [from, to] = await inView(page);
    expect(from).toBeCloseTo(zoomed[0], 2);
    expect(to).toBeCloseTo(zoomed[1], 2);
    await press(page, 'Shift+ArrowRight');
    expect((await inView(page))[0]).toBeCloseTo(from + (to - from) / 4, 1);
    await press(page, 'Shift+ArrowLeft');
    expect((await inView(page))[0]).toBeCloseTo(from, 1);
  });

  test('a profile says how many stalls it leaves out', async () => {
    const path = script(
      `${SPIN} (function again(n) { spin(4); if (n) setImmediate(again, n - 1); })(150);`,
    );
    const page = await open(['profile', '-t', '2', path]);
    expect((await texts(page, '.warning')).join()).toMatch(/Only the 100 longest of \d{3} stalls/);
  });

  test('a trace goes on through the work that follows its last line', async () => {
    const page = await open([
      'trace',
      script(`${SPIN} setTimeout(() => { console.log('a'); spin(400); }, 1);`),
    ]);
    const [[, , printedNs]] = (await dataOf(page)).marks;
    expect((await inView(page))[1]).toBeGreaterThan(printedNs / 1e6 + 400);
    expect(await painted(page, 'timers', 'timers')).toBeGreaterThan(0.2);
  });

  test('the trace of an idle server sleeps until Ctrl-C', async () => {
    const path = join(folder(), 'page.html');
    const server = script(
      "require('node:net').createServer().listen(0, '127.0.0.1', () => console.log('up'));",
    );
    const { child, printed, done } = startCli(['trace', '--html', path, server]);
    await printed('up');
    await new Promise((resolve) => setTimeout(resolve, 1000));
    child.kill('SIGINT');
    await done;
    const page = await load(path);
    const [[, , printedNs]] = (await dataOf(page)).marks;
    expect((await inView(page))[1]).toBeGreaterThan(printedNs / 1e6 + 1000);
    await press(page, 'End');
    expect(await details(page)).toContain('SIGINT');
    expect(await texts(page, '[data-queue=io] li')).toEqual([
      expect.stringContaining('script.cjs:1'),
    ]);
    await press(page, 'ArrowLeft');
    expect(await details(page)).toMatch(/^asleep in poll/);
  });

  test('every row of a long output can be scrolled to, searched for and double-clicked', async () => {
    const page = await open(['trace', script(MANY_LINES)]);
    for (const [top, text] of [
      [22 * 800, '0 mainline 801'],
      [1e6, '0 mainline 1500'],
    ]) {
      await page.locator('.marks').evaluate((list, y) => list.scrollTo(0, y), top);
      await poll(() => texts(page, '.marks li')).toContain(text);
    }
    await page.getByText('line 1491', { exact: true }).dblclick();
    expect(await texts(page, '.latest')).toEqual(['0 mainline 1491']);
    await page.getByRole('searchbox').pressSequentially('NE 130');
    expect(await texts(page, '.output header .muted')).toEqual(['11 of 1,500 lines']);
    await press(page, 'Enter', 'Enter');
    expect(await texts(page, '.latest')).toEqual(['0 mainline 1300']);
  });

  test('a crowd of lines is drawn as a solid band', async () => {
    const page = await open([
      'trace',
      script(`${SPIN} for (let i = 0; i < 5000; i++) { console.log(i); spin(0.1); }`),
    ]);
    expect(await painted(page, 'main', 'text')).toBeGreaterThan(0.2);
  });

  test.runIf(EXACT)(
    'silent work in pending is drawn there, and under the pointer all panels show it',
    async () => {
      const page = await open([
        'trace',
        script(`${SPIN} setImmediate(() => {});
      require('node:net').connect('/nonexistent').on('error', () => spin(400));`),
      ]);
      expect(await painted(page, 'pending', 'pending')).toBeGreaterThan(0.2);
      await pressUntil(page, 'n', /^check/);
      const shown = async () => [
        (await details(page)).split(',')[0],
        ...(await texts(page, '.node[aria-current]')),
      ];
      const { callbacks } = await dataOf(page);
      const [, , timeNs, lengthNs] = callbacks.toSorted((a, b) => b[3] - a[3])[0];
      const [[from, to], { width }] = [
        await inView(page),
        await page.locator('canvas').boundingBox(),
      ];
      const x = 76 + ((width - 88) * ((timeNs + lengthNs / 2) / 1e6 - from)) / (to - from);
      await page.locator('canvas').hover({ position: { x, y: await laneY(page, 'pending') } });
      expect(await shown()).toEqual(['pending', 'pending']);
      await page.mouse.move(0, 0);
      expect(await shown()).toEqual(['check', 'check']);
    },
  );
});
