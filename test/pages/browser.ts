import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, expect, onTestFinished } from 'vitest';
import { cli, folder } from '../support/child';

const candidates = process.env.PATH.split(delimiter).flatMap((dir) =>
  ['chromium', 'chromium-browser', 'google-chrome'].map((name) => join(dir, name)),
);
export const BROWSER = candidates.find((path) => existsSync(path));

if (!BROWSER) {
  const reason = 'no Chromium on PATH';
  if (process.env.UVSCOPE_REQUIRE_BROWSER) throw new Error(`The pages cannot be tested: ${reason}`);
  process.stderr.write(`Skipping the tests of the HTML pages in a browser: ${reason}.\n`);
}

let browser;

export async function launch() {
  const { chromium } = await import('playwright-core');
  browser = await chromium.launch({
    executablePath: BROWSER,
    args: ['--disable-gpu', '--disable-quic'],
  });
}

afterAll(() => browser?.close(), 60_000);

/** Runs a command with `--html`, and opens the page. It must log no error and ask for nothing else. */
export async function open([name, ...args], colorScheme = 'light') {
  const path = join(folder(), 'page.html');
  expect((await cli([name, '--html', path, ...args])).stderr).toBe('');
  const page = await browser.newPage({ colorScheme, viewport: { width: 1200, height: 800 } });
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
