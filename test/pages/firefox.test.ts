import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { findBrowser, visit, write } from './browser';
import { PAGES } from './programs';

const FIREFOX = findBrowser('Firefox', ['firefox-esr', 'firefox']);

describe.runIf(FIREFOX)('in Firefox', () => {
  let firefox;
  beforeAll(async () => {
    // Playwright can drive only its own build of Firefox.
    const { launch } = await import('puppeteer-core');
    firefox = await launch({ browser: 'firefox', executablePath: FIREFOX, timeout: 100_000 });
  }, 120_000);
  afterAll(() => firefox?.close(), 60_000);

  test.each(PAGES)('a %s draws itself with no errors', async (_, command, part) => {
    const page = await visit(await firefox.newPage(), await write(command));
    expect(
      await page.$eval(part, (element) => element.getBoundingClientRect().height),
    ).toBeGreaterThan(0);
    if (!(await page.$('canvas'))) return;
    await page.keyboard.press('Home');
    await page.keyboard.press('ArrowRight');
    expect(await page.$eval('.progress', (element) => element.textContent)).toMatch(/^step 2 of/);
    const hasColour = await page.$eval('canvas', (canvas) => {
      const { data } = canvas.getContext('2d').getImageData(0, 0, canvas.width, canvas.height);
      return data.some(
        (red, i) => i % 4 === 0 && data[i + 3] > 50 && Math.abs(red - data[i + 2]) > 80,
      );
    });
    expect(hasColour).toBe(true);
  });
});
