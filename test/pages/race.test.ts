import { beforeAll, describe, expect, test } from 'vitest';
import { script } from '../support/child';
import { BROWSER, launch, open, poll, texts } from './browser';
import { COUNTS_TRIALS } from './programs';

describe.runIf(BROWSER)('the pages of races and sweeps', () => {
  beforeAll(launch, 120_000);

  test('a race shows each outcome with its interval, and marks where they differ', async () => {
    const path = script(
      `${COUNTS_TRIALS} console.log('same'); console.log(trial === 1 ? 'rare' : 'usual');`,
    );
    const page = await open(['race', '-n', '4', path]);
    expect(await page.locator('h3').allTextContents()).toEqual([
      '75% · 3 of 4 · 95%: 30% to 95.4% · exit code 0',
      '25% · 1 of 4 · 95%: 4.6% to 70% · exit code 0',
    ]);
    expect(await page.locator('mark').allTextContents()).toEqual(['> usual\n', '> rare\n']);
    expect(await page.locator('.bar').first().getAttribute('width')).toBe('75%');
  });

  test('all of 130 outcomes are shown', async () => {
    const page = await open([
      'race',
      '-n',
      '130',
      '--jobs',
      '2',
      script('console.log(Math.random());'),
    ]);
    expect(await page.locator('article').count()).toBe(130);
  });

  test('a long output opens at its difference, and says what is left out', async () => {
    const path = script(
      `${COUNTS_TRIALS} for (let i = 1; i <= 300; i++) console.log(i === 90 ? -trial : i);`,
    );
    const page = await open(['race', '-n', '2', path]);
    const [mark, pre] = await Promise.all(
      ['mark', 'pre'].map((part) => page.locator(part).first().boundingBox()),
    );
    expect([mark.y > pre.y, mark.y < pre.y + pre.height]).toEqual([true, true]);
    expect(await texts(page, 'article .muted')).toContain('Only 200 lines of 300, from line 1.');
  });

  test('a failing outcome shows its ending and its error', async () => {
    const path = script(`${COUNTS_TRIALS} if (trial === 1) throw new TypeError('lost the race');`);
    const page = await open(['race', '-n', '3', path]);
    expect(await texts(page, '.failed')).toEqual(['Failed: exit code 1. TypeError: lost the race']);
  });

  test('an explored race labels the usual outcome, which need not be the commonest, and its commands', async () => {
    const path =
      script(`const late = setTimeout(() => require('node:assert').fail('too late'), 400);
      require('node:fs').stat('.', () => clearTimeout(late));`);
    const page = await open(['race', '--explore', '--by', 'exit-code', path]);
    expect(await texts(page, 'article')).toEqual([
      expect.stringMatching(
        /^`stat` at .*:2 usually finishes first. Here `setTimeout` at .*:1 overtook it.*too late.*uvscope race --replay v2/s,
      ),
      expect.stringMatching(/^The usual outcome.*To replay.*uvscope race --replay/s),
    ]);
  });

  test.each(['light', 'dark'])(
    'a sweep is readable when %s, and the keyboard reaches its points',
    async (scheme) => {
      const page = await open(['sweep', '-n', '20', '--gap', '0,1200'], { colorScheme: scheme });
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

  test('the prediction reaches 100% at 1000 µs, where no gap was tried, at any width', async () => {
    const page = await open(['sweep', '-n', '2', '--gap', '0,500,3000']);
    const corners = async () => {
      const points = await page.locator('.predicted').getAttribute('points');
      return points.split(' ').map((point) => point.split(',').map(Number));
    };
    for (const width of [1200, 500]) {
      await page.setViewportSize({ width, height: 800 });
      await poll(async () => (await corners())[2][0]).toBeLessThan(width);
      const [zero, knee, last] = await corners();
      expect((3000 * (knee[0] - zero[0])) / (last[0] - zero[0])).toBeCloseTo(1000);
      expect([knee[1] === last[1], knee[1] < zero[1]]).toEqual([true, true]);
    }
  });
});
