import fc from 'fast-check';
import { expect, test } from 'vitest';
import { inChild } from '../support/child';
import { EXACT } from '../support/library';
import { EACH_PHASE } from './programs';

/** `load(true)` loads the addon again too, and `load(false)` shares it, as Jest does. */
const SETUP = `${EACH_PHASE}
const load = (withAddon) => {
  for (const id of Object.keys(require.cache))
    if (id.startsWith(ROOT) && (withAddon || !id.endsWith('.node'))) delete require.cache[id];
  return require(ROOT).host;
};`;
const child = (body, options) => inChild(SETUP + body, options);

test.each(['', 'host.attach();'])('a beforeExit listener may detach (%s)', async (then) => {
  const printed = await child(`const host = load();
    host.attach();
    setImmediate(() => {});
    process.prependOnceListener('beforeExit', () => {
      host.detach();
      setTimeout(() => { ${then} setImmediate(print, 'ran'); }, 5);
    });`);
  expect(printed).toEqual(['ran']);
});

test.each([false, true])('each copy hears every entry (addon reloaded: %s)', async (withAddon) => {
  const [first, second, third] = await child(`
    const heard = [[], [], []];
    const hosts = heard.map((list) => {
      const host = load(${withAddon});
      host.onPhase(({ phase, iteration }) => list.push(phase + iteration));
      return host;
    });
    setImmediate(() => { hosts[0].detach(); setImmediate(() => {}); });
    process.on('exit', () => heard.forEach(print));`);
  expect([first.at(-1), second.slice(0, first.length), third]).toEqual(['check1', first, second]);
  expect(second).toContain('close2');
});

test('a later copy counts iterations from its own start, and all share one listener', async () => {
  const printed = await child(`
    const hosts = [load()];
    hosts[0].attach();
    setImmediate(() => setImmediate(() => {
      for (let i = 0; i < 12; i++) hosts.push(load(i % 2 === 0)), hosts.at(-1).attach();
      const recording = hosts[1].record();
      setImmediate(() => {
        print([hosts[0].where(), hosts[1].where(), recording.stop().entries.at(-1).iteration]);
        print(process.listenerCount('beforeExit'));
        for (const host of hosts) host.detach();
        print(process.listenerCount('beforeExit'));
      });
    }));`);
  const inCheck = (iteration) => ({ phase: 'check', iteration });
  expect(printed).toEqual([[inCheck(3), inCheck(2), 2], 1, 0]);
});

test('100,000 listeners are added, heard and stopped', async () => {
  // Quadratic work would pass the test's time limit.
  const printed = await child(`const host = load();
    let heard = 0;
    const all = Array.from({ length: 1e5 }, () => host.onPhase('check', () => heard++));
    setImmediate(() => {
      for (const each of all) each.stop();
      setImmediate(() => print(heard));
    });`);
  expect(printed).toEqual([1e5]);
});

/**
 * Does one list of steps from main, from each callback of three rounds of every phase, from
 * `beforeExit` and from `exit`. Listeners take steps of their own. It reports what went wrong.
 */
const PLAYER = `
const { Worker, isMainThread, workerData } = require('node:worker_threads');
function play({ places, inListeners }) {
  const copies = [0, 1, 2].map(() => ({ host: load(false), watchers: [] }));
  const report = { wrong: [], order: [], named: 0, heard: 0 };
  const ACTIONS = {
    attach: ({ host }) => host.attach(),
    detach(copy) { copy.host.detach(); for (const each of copy.watchers.splice(0)) each.ended = true; },
    subscribe({ host, watchers }) {
      const watcher = host.onPhase((entry) => {
        report.heard++;
        if (watcher.ended) report.wrong.push('heard after its end');
        if (report.heard % 3 === 0) perform(inListeners.splice(0, 2));
      });
      watchers.push(watcher);
    },
    monitor: ({ host, watchers }) => watchers.push(host.monitor()),
    record: ({ host, watchers }) => watchers.push(host.record({ capacity: 8 })),
    stop({ watchers }) { const watcher = watchers.shift(); watcher?.stop(); if (watcher) watcher.ended = true; },
    reload: (copy) => Object.assign(copy, { host: load(false), watchers: [] }),
    reloadAddon: (copy) => Object.assign(copy, { host: load(true), watchers: [] }),
    where({ host }, place) {
      const { phase } = host.where();
      if (place === undefined || phase === 'unknown') return;
      report.named++;
      if (phase !== place) report.wrong.push(phase + ' in ' + place);
    },
  };
  const perform = (steps, place) => { for (const [name, copy] of steps) ACTIONS[name](copies[copy], place); };
  const at = (place) => { report.order.push(place); perform(places.shift() ?? [], place); };
  let restarts = 0;
  process.prependListener('beforeExit', () => { at('outside'); if (restarts++ < 2) each(at); });
  process.on('exit', () => { at('outside'); print(report); });
  // A worker's script runs from a message.
  perform(places.shift(), isMainThread ? 'main' : undefined);
  each(at);
}`;

test.each([
  ['the main thread', 'exact'],
  ['the main thread', 'markers'],
  ['workers', 'exact'],
])('random use in %s (%s) never crashes or misleads', async (thread, precision) => {
  const names = 'attach detach detach subscribe monitor record stop reload reloadAddon where where';
  const step = fc.tuple(fc.constantFrom(...names.split(' ')), fc.constantFrom(0, 0, 0, 1, 2));
  // Half of the programs use one copy, so that the probe often comes off the loop altogether.
  const alone = fc.tuple(fc.constantFrom('attach', 'detach', 'subscribe', 'where'), fc.constant(0));
  const program = fc.constantFrom(step, alone).chain((one) =>
    fc.record({
      places: fc.array(fc.array(one, { maxLength: 4 }), { minLength: 24, maxLength: 24 }),
      inListeners: fc.array(one, { minLength: 30, maxLength: 30 }),
    }),
  );
  const round = ['timers', 'pending', 'close', 'poll', 'pending', 'check', 'outside'];
  const totals = { named: 0, heard: 0 };
  const property = fc.asyncProperty(program, async (steps) => {
    const start = thread === 'workers' ? 'isMainThread ? new Worker(__filename) :' : '';
    const [report] = await child(`${PLAYER} ${start} play(${JSON.stringify(steps)});`, {
      env: { UVSCOPE_PRECISION: precision },
    });
    expect(report).toMatchObject({ wrong: [], order: [...round, ...round, ...round, 'outside'] });
    totals.named += report.named;
    totals.heard += report.heard;
  });
  await fc.assert(property, { seed: 1209, numRuns: Number(process.env.UVSCOPE_RUNS ?? 12) });
  expect(totals.heard).toBeGreaterThan(100);
  expect(totals.named).toBeGreaterThan(EXACT ? 20 : 5);
});
