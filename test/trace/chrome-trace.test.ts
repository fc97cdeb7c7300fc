import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, folder, ROOT, run } from '../support/child';

const SOURCE = `require('node:trace_events').createTracing({ categories: ['node.console'] }).enable();
  setTimeout(() => setImmediate(function culprit() {
    console.time('work');
    for (const end = Date.now() + 100; Date.now() < end; );
    console.timeEnd('work');
  }), 200);`;

test.each(['trace', 'profile'])("the events of %s line up with Node's own", async (name) => {
  const cwd = folder({ 'a.js': SOURCE });
  await cli([name, '--chrome-trace', 'ours.json', 'a.js'], { cwd });
  const [ours, nodes] = ['ours.json', 'node_trace.1.log'].map(
    (file) => JSON.parse(readFileSync(join(cwd, file), 'utf8')).traceEvents,
  );
  const work = nodes.filter((event) => event.name === 'time::work');
  const around = ({ ts, pid }) =>
    ours.filter(
      (e) => e.ph === 'X' && e.pid === pid && e.ts <= ts && ts <= e.ts + e.dur && e.tid === 1,
    );
  expect(work.flatMap(around).map((event) => event.name)).toEqual(['check', 'check']);
  expect(ours.some((event) => event.name === 'asleep')).toBe(true);
  const marks = ours
    .filter((event) => event.tid === 2 && event.ph !== 'M')
    .map((event) => event.name);
  expect(marks).toContainEqual(expect.stringMatching(name === 'trace' ? /^work: / : /^culprit: /));
});

/** Exports a run of `a.js`, checks that DevTools draws every event, and gives its rows. */
async function inDevTools(command, files) {
  const cwd = folder(files);
  const path = join(cwd, 'ours.json');
  await cli([...command, '--chrome-trace', path, 'a.js'], { cwd });
  // The parser needs a newer Node than the oldest that is tested.
  const parsed = await run([join(ROOT, 'test/pages/devtools.mjs'), path], {
    command: process.env.UVSCOPE_INSTALLED_NODE,
  });
  expect(parsed.stderr).toBe('');
  const rows = JSON.parse(parsed.stdout);
  const written = JSON.parse(readFileSync(path, 'utf8')).traceEvents.filter(({ ph }) => ph !== 'M');
  expect(rows.flatMap(({ events }) => events).length).toBe(written.length);
  return rows;
}

test("DevTools draws every span, callback and line, even lines named like Chrome's events", async () => {
  const rows = await inDevTools(['trace'], {
    'a.js': `console.log('first\\nPaint\\nTimerInstall');
      (function again(n) { n ? setImmediate(() => process.nextTick(again, n - 1)) : console.log('last'); })(2000);`,
  });
  const row = (tid) => rows.find((each) => each.tid === tid).events;
  expect(row(1).filter((name) => name === 'check').length).toBeGreaterThanOrEqual(2000);
  expect(row(2)).toEqual(['first', 'Paint ', 'TimerInstall ', 'last']);
  expect(row(3).filter((name) => name === 'setImmediate a.js:2')).toHaveLength(2000);
});

test.each(['trace', 'profile'])(
  'in a %s, each thread and process has rows of its own',
  async (name) => {
    const works = (who) => `setTimeout(function ${who}() {
    console.log('${who}: working'); for (const end = Date.now() + 300; Date.now() < end; );
  }, 20);`;
    const rows = await inDevTools([name, '--children'], {
      'a.js': `new (require('node:worker_threads').Worker)('./w.js'); require('node:child_process').fork('c.js'); ${works('inMain')}`,
      'w.js': works('inWorker'),
      'c.js': works('inChild'),
    });
    const rowOf = (who) =>
      rows.find(({ events }) => events.some((event) => event.startsWith(`${who}: `)));
    expect(rowOf('inMain')).toMatchObject({ process: 'a.js', tid: 2 });
    expect(rowOf('inChild')).toMatchObject({ process: 'c.js', tid: 2 });
    expect(rowOf('inWorker')).toMatchObject({
      process: 'a.js',
      name: 'thread 1 (w.js): output and stalls',
    });
  },
);
