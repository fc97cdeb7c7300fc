import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ROOT, script } from '../support/child';
import { EXACT, uvscope } from '../support/library';

const CASES = join(ROOT, 'test/cases');
const major = process.versions.node.split('.')[0];

describe.runIf(EXACT).each([{}, { phases: true }, { callbacks: true }, { timeline: true }])(
  'with %o',
  (options) => {
    test.each(readdirSync(CASES).filter((name) => name.endsWith('js')))('%s', async (name) => {
      const known = JSON.parse(readFileSync(join(CASES, name.replace(/.js$/, 'json')), 'utf8'));
      const { lines, callbacks, exitCode } = await uvscope.trace(join(CASES, name), options);
      expect(exitCode).toBe(0);
      for (const { text, phase } of lines) expect(known.phases[text], text).toContain(phase);
      const source = readFileSync(join(CASES, name), 'utf8').split('\n');
      for (const { id, api, site, phase, iteration } of callbacks) {
        // Making a socket is what leads to its callbacks, whatever the function is called inside Node.
        expect(source[site.line - 1]).toMatch(new RegExp(`${api}|connect|createSocket|listen`));
        for (const line of lines.filter(({ callback }) => callback === id)) {
          expect(line).toMatchObject({ phase, iteration });
        }
      }
      expect(callbacks.length > 0).toBe(Boolean(options.callbacks ?? options.timeline));
      const orders = known.ordersSeen[major] ?? Object.values(known.ordersSeen).flat();
      expect(orders).toContain(lines.map(({ text }) => text).join(' '));
    });
  },
);

async function labels(source, field) {
  const { lines } = await uvscope.trace(script(source));
  return Object.fromEntries(lines.map((line) => [line.text, line[field]]));
}

test.runIf(EXACT)('streams, children, signals, ports, workers and WebAssembly', async () => {
  const phases = await labels(
    `const say = (text) => () => console.log(text);
    const { Worker, MessageChannel } = require('node:worker_threads');
    require('node:fs').createReadStream(__filename).once('data', say('file data'));
    require('node:zlib').gzip('x', say('zlib'));
    const child = require('node:child_process').spawn('echo', ['x']).on('exit', say('child exit'));
    child.stdout.on('data', say('child data')).on('close', say('pipe close'));
    const wait = setInterval(() => {}, 1000);
    process.on('SIGUSR2', () => { console.log('signal'); clearInterval(wait); });
    process.kill(process.pid, 'SIGUSR2');
    const { port1, port2 } = new MessageChannel();
    port1.on('message', () => { console.log('message'); port1.close(); }).on('close', say('port close'));
    port2.postMessage(1);
    new Worker('', { eval: true }).on('exit', say('worker exit'));
    process.once('beforeExit', () =>
      WebAssembly.compile(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])).then(say('wasm')) && setTimeout(() => {}, 300));`,
    'phase',
  );
  expect(phases).toEqual({
    'file data': 'poll',
    zlib: 'poll',
    'child data': 'poll',
    'child exit': 'poll',
    'pipe close': 'close',
    signal: 'poll',
    message: 'poll',
    'port close': 'close',
    // Node takes a worker's last word from a queue that both of these phases drain.
    'worker exit': expect.stringMatching(/^(poll|check)$/),
    wasm: expect.stringMatching(/^(poll|outside)$/),
  });
});

test('via tells callbacks, ticks and microtasks apart, however they nest', async () => {
  const vias = await labels(
    `const { AsyncResource, AsyncLocalStorage } = require('node:async_hooks');
    const log = console.log;
    const bound = AsyncResource.bind(log);
    log('callback: main');
    process.nextTick(() => { log('tick'); bound('tick: bound'); queueMicrotask(() => log('microtask: of a tick')); });
    (async () => { log('callback: async start'); await 0; log('microtask: await'); process.nextTick(log, 'tick: of a microtask'); })();
    setTimeout(() => { bound('callback: bound'); Promise.resolve('microtask: between timers').then(bound); });
    setTimeout(() => new AsyncLocalStorage().run(1, () => process.nextTick(log, 'tick: with storage')));
    require('node:fs').promises.stat('.').then(() => log('microtask: after I/O'));`,
    'via',
  );
  expect(Object.keys(vias)).toHaveLength(11);
  for (const [text, via] of Object.entries(vias)) expect(via, text).toBe(text.split(':')[0]);
});
