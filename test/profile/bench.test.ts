import { expect, test } from 'vitest';
import { cliJson } from '../support/child';
import { uvscope } from '../support/library';

test('bench has a latency for every loop, mode and phase, and for each way of scheduling', async () => {
  const { json, stdout } = await cliJson(['bench', '--handles', '0,300']);
  const measured = (loop, mode, handles) =>
    json.phases
      .filter((each) => each.loop === loop && each.mode === mode && each.handles === handles)
      .map(({ phase }) => phase);
  for (const mode of ['default', 'once', 'nowait']) {
    expect(measured('private', mode, 0)).toEqual(['timers', 'prepare', 'poll', 'check', 'close']);
    expect(measured('private', mode, 300)).toEqual(uvscope.PHASES);
  }
  expect(measured('host', 'default', 300)).toEqual(['timers', 'poll', 'check', 'close']);
  expect(Object.keys(json.scheduling)).toEqual([
    'timer',
    'immediate',
    'tick',
    'promise',
    'async',
    'readFile',
  ]);
  for (const { count, p50Ns, p99Ns, maxNs } of [
    ...json.phases.map((each) => each.latency),
    ...Object.values(json.scheduling),
  ]) {
    expect([count >= 3, p50Ns <= p99Ns, p99Ns <= maxNs]).toEqual([true, true, true]);
  }
  // The handles are really in the phase that is named.
  for (const full of json.phases.filter(({ handles }) => handles === 300)) {
    const empty = json.phases.find(
      (each) => each.handles === 0 && each.loop === full.loop && each.phase === full.phase,
    );
    // Under `once`, an old libuv makes two timers passes, of which one is empty.
    expect(
      full.latency[full.phase === 'timers' ? 'p99Ns' : 'p50Ns'],
      `${full.loop} ${full.phase}`,
    ).toBeGreaterThan(empty?.latency.p50Ns ?? 300);
  }
  expect(stdout).toContain('The probe itself adds');
  expect(stdout.includes('this machine is noisy')).toBe(json.noise > 0.05);
});
