import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { cli, folder } from '../support/child';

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
