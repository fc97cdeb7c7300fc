import { expect, test } from 'vitest';
import { cliJson, run, script } from '../support/child';
import { EXACT, TIMERS_LAST } from '../support/library';

test('verify finds what this libuv really does', async () => {
  // Nodes differ in which comes first at the top of an ES module.
  const probe = "queueMicrotask(() => console.log('job')); process.nextTick(console.log, 'tick');";
  const tickFirst = (await run([script(probe, 'a.mjs')])).stdout.startsWith('tick');
  const { json, stdout, code } = await cliJson(['verify']);
  expect(Object.fromEntries(json.claims.map(({ id, verdict }) => [id, verdict]))).toEqual({
    'top-level-race': 'holds',
    'timer-wins-on-tick': 'holds',
    'immediate-wins-in-io': 'holds',
    'order-from-io': 'holds',
    'ticks-before-promises': tickFirst ? 'holds' : 'varies',
    'ticks-between-phases': 'fails',
    'timers-then-immediates': 'varies',
    'ticks-starve': 'holds',
    'timer-never-early': 'fails',
    'refused-in-pending': EXACT ? 'fails' : 'varies',
    'close-event-in-close': 'holds',
    'poll-sleeps': 'holds',
    'timers-first': TIMERS_LAST ? 'fails' : 'holds',
    'timers-after-close': TIMERS_LAST ? 'holds' : 'varies',
    'phase-callback-limit': 'varies',
  });
  expect(json.claims.at(-1).evidence).toContain('8 of a chain of 100');
  expect(json.claims.find(({ id }) => id === 'timer-never-early').evidence).toMatch(
    /\d+ exact, to within 50 µs/,
  );
  for (const { claim } of json.claims) expect(stdout).toContain(claim);
  expect([code, json.libuv]).toEqual([0, process.versions.uv]);
});
