import { describe, expect, test } from 'vitest';
import { ROOT, script } from '../support/child';
import { EXACT, uvscope } from '../support/library';
import { briefly, explored, RETRY } from './programs';

describe('each kind of event can be held, and then runs in its own phase', () => {
  const KINDS = {
    'stat job': "require('node:fs').stat('.', done)",
    'pbkdf2 job': "require('node:crypto').pbkdf2('a', 'b', 1, 8, 'sha1', done)",
    'gzip job': "require('node:zlib').gzip('a', done)",
    'lookup job': "require('node:dns').lookup('localhost', done)",
    'spawn exit':
      "require('node:child_process').spawn('true', { stdio: 'ignore' }).on('exit', done)",
    'spawn read':
      "require('node:child_process').spawn('sh', ['-c', 'echo; exec sleep 0.5'], { stdio: ['ignore', 'pipe', 'ignore'] }).stdout.once('data', done)",
    'watch read':
      "const w = require('node:fs').watch(__filename, () => { w.close(); done(); }); require('node:fs').utimesSync(__filename, 1, 1)",
    'bind read':
      "const s = require('node:dgram').createSocket('udp4', () => { s.close(); done(); }); s.bind(0, '127.0.0.1', () => s.send('a', s.address().port, '127.0.0.1'))",
    'Worker message':
      "new (require('node:worker_threads').Worker)('require(`node:worker_threads`).parentPort.postMessage(1); setTimeout(() => {}, 800)', { eval: true }).on('message', done)",
    'once signal':
      "process.once('SIGUSR2', done); require('node:child_process').spawn('sh', ['-c', 'sleep 0.1; kill -USR2 ' + process.pid], { stdio: 'ignore' })",
  };

  test.each(Object.entries(KINDS))('%s', RETRY, async (name, source) => {
    const path = script(`const { host } = require(${JSON.stringify(ROOT)}); host.attach();
      ${source};
      const timer = setTimeout(() => console.log('timer'), 400), stay = setTimeout(() => {}, 5000);
      function done() { console.log(host.where().phase); clearTimeout(timer); clearTimeout(stay); }`);
    const phase = EXACT ? 'poll' : 'unknown';
    const { outcomes } = await explored(path, { trials: 5 });
    const rare = outcomes.find(({ usual }) => !usual);
    expect(outcomes.find(({ usual }) => usual).stdout).toBe(`${phase}\n`);
    expect(rare).toMatchObject({ stdout: `timer\n${phase}\n`, replayed: { count: 6, trials: 6 } });
    const [held, overtaker] = briefly(rare.swap);
    expect([held.split(' ').slice(1), overtaker]).toEqual([
      [name.split(' ')[1], '2'],
      'setTimeout timer 3',
    ]);
  });
});

test('a hold is released at exit, and the loop does not end without its event', async () => {
  const path = script(
    `require('node:fs').stat('.', () => {}); setImmediate(() => setImmediate(process.exit));`,
  );
  const replay = 'v2.600000+start,script.cjs::stat:job1,600000';
  const { results } = await uvscope.race(path, { replay, trials: 2 });
  expect(results).toMatchObject([{ applied: 2, outcomes: [{ exitCode: 0, timedOut: false }] }]);
});
