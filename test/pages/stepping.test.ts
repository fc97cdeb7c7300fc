import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { folder, script } from '../support/child';
import { EXACT } from '../support/library';
import { BROWSER, details, launch, load, open, press, pressUntil, texts, write } from './browser';

const lit = async (page) => (await texts(page, '.lit')).join();
const queue = (page, name) => texts(page, `[data-queue=${name}] li > :first-child`);

describe.runIf(BROWSER)('stepping through a trace', () => {
  beforeAll(launch, 120_000);

  test.runIf(EXACT)('the ring and the output follow the arrow keys', async () => {
    const page = await open([
      'trace',
      script(`console.log('first');
      require('node:net').connect('/nonexistent').on('error', () => {
        console.log('second');
        setImmediate(() => console.log('third'));
      });`),
    ]);
    const after = async (key) => {
      await press(page, key);
      return [
        (await texts(page, '.node[aria-current]')).join(),
        (await texts(page, '.latest')).join(),
      ];
    };
    expect(await after('ArrowDown')).toEqual(['', '0 mainfirst']);
    expect(await after('ArrowDown')).toEqual(['pending', '1 pendingsecond']);
    expect(await details(page)).toMatch(/pending, iteration 1.*stdout, via tick: second/s);
    const phases = new Set();
    for (let i = 0; i < 50 && !phases.has('check'); i++) phases.add((await after('ArrowRight'))[0]);
    expect([...phases]).toEqual(['pending', 'idle', 'prepare', 'poll', 'check']);
    expect(await after('ArrowLeft')).toEqual(['poll', '1 pendingsecond']);
    expect(await after('ArrowDown')).toEqual(['check', '1 checkthird']);
    expect(await after('ArrowUp')).toEqual(['pending', '1 pendingsecond']);
  });

  test('a silent script shows its queues fill and empty, and who scheduled whom', async () => {
    const source = [
      'const never = setTimeout(() => {}, 3_600_000);',
      'setTimeout(() => {',
      '  setImmediate(() => clearTimeout(never));',
      '}, 5);',
      "require('node:fs').stat(__filename, () => {});",
      'process.nextTick(() => {});',
    ];
    const page = await open(['trace', script(source.join('\n'), 'a.js')]);
    expect(await texts(page, '.marks')).toEqual(['The program printed nothing.']);
    expect(await texts(page, '.queue li')).toEqual([]);
    await pressUntil(page, 'ArrowRight', /a.js:6 queues a tick/);
    expect(await lit(page)).toBe(source[5]);
    expect(await queue(page, 'timers')).toEqual(['setTimeout at a.js:2', 'setTimeout at a.js:1']);
    expect((await texts(page, '[data-queue=timers] li'))[1]).toMatch(/due in 3[56]\d\d s/);
    expect(await queue(page, 'pool')).toEqual(['stat at a.js:5']);
    expect(await queue(page, 'ticks')).toEqual(['nextTick at a.js:6']);

    await pressUntil(page, 'n', /runs, for setImmediate/);
    expect([await lit(page), await queue(page, 'immediates')]).toEqual([source[2], []]);
    await page.locator('.details a').click();
    expect([await lit(page), await queue(page, 'timers')]).toEqual([
      source[1],
      ['setTimeout at a.js:1'],
    ]);
    await press(page, 's');
    expect(await details(page)).toMatch(/^main, iteration 0/);
    await press(page, 'End');
    expect(await texts(page, '.queue li')).toEqual([]);
  });

  test('the printing line is lit in its own file, with a BOM and CRLF', async () => {
    const cwd = folder({
      'a.js': "\ufeffconsole.log('a');\r\n\r\nsetImmediate(require('./b.js'));\r\n",
      'b.js': `${'\n'.repeat(500)}module.exports = () => {\n  console.log('b');\n};`,
    });
    const page = await open(['trace', join(cwd, 'a.js')]);
    await press(page, 'ArrowDown');
    expect(await lit(page)).toBe("console.log('a');");
    await pressUntil(page, 'n', /runs, for setImmediate/);
    expect(await lit(page)).toBe("setImmediate(require('./b.js'));");
    await press(page, 'ArrowDown');
    expect(await lit(page)).toBe("  console.log('b');");
    expect(await page.locator('.lit').getAttribute('data-line')).toBe('502');
  });

  test("only the user's files with a site are held, and one that is too large is named", async () => {
    const cwd = folder({
      'a.js':
        "require('dep'); require('./quiet.js'); require('./big.js'); console.log('a'); // MINE",
      'quiet.js': '// UNUSED',
      'big.js': `console.log('big'); // HUGE${' '.repeat(2 ** 20)}`,
      'node_modules/dep/index.js': 'setImmediate(() => console.log(1)); // THEIRS',
    });
    const path = await write(['trace', join(cwd, 'a.js')]);
    expect(readFileSync(path, 'utf8').match(/MINE|UNUSED|HUGE|THEIRS/g)).toEqual(['MINE']);
    expect(await texts(await load(path), '.warning')).toEqual([
      expect.stringMatching(/big.js \(it is larger than 1 MiB\)/),
    ]);
  });

  test('with a worker, each panel says whose it is, and stepping can keep to one thread', async () => {
    const cwd = folder({
      'a.js': `const { Worker } = require('node:worker_threads'); const timer = setTimeout(() => {}, 1e6);
        new Worker(__dirname + '/w.js').on('exit', () => clearTimeout(timer));`,
      'w.js': "setTimeout(() => {}, 30); console.log('from the worker');",
    });
    const page = await open(['trace', '--children', join(cwd, 'a.js')]);
    await press(page, 'ArrowDown');
    for (const part of ['.place', '.loop header', '.waiting header', '.timeline header'])
      expect(await texts(page, part)).toEqual([expect.stringMatching(/thread 1 \(.*w.js\)/)]);
    expect(await queue(page, 'timers')).toEqual(['setTimeout at w.js:1']);
    await page.locator('select').selectOption({ index: 1 });
    expect(await queue(page, 'timers')).toEqual(['setTimeout at a.js:1']);
    for (let i = 0; i < 20; i++) {
      await press(page, 'ArrowRight');
      expect(await texts(page, '.place')).toEqual([
        expect.stringMatching(/process \d+ \(.*a.js\)/),
      ]);
    }
  });

  test('200,000 callbacks make a small document, which says what did not fit', async () => {
    const page = await open([
      'trace',
      script(
        "(function again(n) { n ? setImmediate(again, n - 1) : console.log('done'); })(201_000);",
      ),
    ]);
    expect(await page.locator('.source li').count()).toBe(1);
    expect((await texts(page, '.warning')).join()).toMatch(/phase visits, 1,0\d\d callbacks/);
    await press(page, 'ArrowDown');
    expect(await details(page)).toContain('check, iteration 201000');
    await press(page, 'p');
    expect(await details(page)).toMatch(/Callback 200000 runs.*Scheduled by callback 199999/s);
    expect(await page.locator('*').count()).toBeLessThan(300);
  });
});
