import { expect, test } from 'vitest';
import type { VerifyResult } from '../../lib/verify/verify';
import { CLI, cliJson, run, script } from '../support/child';
import { EXACT, TIMERS_LAST } from '../support/library';

const PHASES = 'timers, pending, idle, prepare, poll, check, close';
/** libuv's poll takes at most 48 batches of 1,024 events. */
const [BATCH, BATCHES] = [1024, 48];

function byId({ claims }: VerifyResult, key: 'verdict' | 'evidence'): Record<string, string> {
  return Object.fromEntries(claims.map((claim) => [claim.id, claim[key]]));
}

/** Node raises its soft limit to the hard one, and `ulimit -n` sets both. */
async function verifyWithDescriptors(limit: number): Promise<VerifyResult> {
  const line = `ulimit -n ${limit} && exec "$@"`;
  const args = ['-c', line, 'sh', process.execPath, CLI, 'verify', '--json', '-'];
  const { stdout, code } = await run(args, { command: 'sh' });
  expect(code).toBe(0);
  return JSON.parse(stdout);
}

test('verify finds what this libuv really does', async () => {
  // Nodes differ in which comes first at the top of an ES module.
  const probe = "queueMicrotask(() => console.log('job')); process.nextTick(console.log, 'tick');";
  const tickFirst = (await run([script(probe, 'a.mjs')])).stdout.startsWith('tick');
  const { json, stdout, code } = await cliJson(['verify']);
  const evidence = byId(json, 'evidence');
  expect(byId(json, 'verdict'), stdout).toEqual({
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
    'close-event-in-close': 'varies',
    'poll-sleeps': 'holds',
    'timers-first': TIMERS_LAST ? 'fails' : 'holds',
    'timers-after-close': TIMERS_LAST ? 'holds' : 'varies',
    'phase-callback-limit': 'varies',
    'phase-order': 'varies',
    'zero-is-one': 'holds',
    'timer-per-handle': 'fails',
    'equal-timers': 'holds',
    'nested-tick': 'holds',
    'io-in-poll': 'varies',
    'poll-runs-timers': EXACT ? 'fails' : expect.stringMatching(/fails|varies/),
    'close-wakes-poll': 'holds',
    'poll-limit': 'holds',
  });
  expect(evidence).toMatchObject({
    'timer-never-early': expect.stringMatching(/\d+ exact, to within 50 µs/),
    'phase-callback-limit': expect.stringContaining('8 of a chain of 100'),
    'phase-order': expect.stringMatching(`each: ${PHASES}\\. .* poll, pending, check, close\\.$`),
    'zero-is-one': expect.stringMatching(/as 1, 0 \(10 times\).* as 0, 1 \(10 times\)/),
    'timer-per-handle': expect.stringContaining('from 0 to 1.'),
    'equal-timers': expect.stringContaining('0 at 5 ms, 0 at 1 ms, 0 at 3 ms'),
    'nested-tick': expect.stringContaining('1, 2, 3, nested (5 times)'),
    'close-wakes-poll': expect.stringContaining('slept 0 ms when a close callback was waiting'),
  });
  if (EXACT) {
    expect(evidence).toMatchObject({
      'close-event-in-close': expect.stringMatching(/in close, .* in check and .* in check/),
      'io-in-poll': expect.stringMatching(
        /in poll;.* in poll;.* in check;.* in poll;.* in pending/,
      ),
      'poll-runs-timers': expect.stringMatching(/in timers \(3 times\).* in timers \(3 times\)/),
    });
  }
  // An event of Node's own, such as a wake-up from V8, can take a pipe's place in a batch.
  const inOnePoll = Number(/100 with 100 pipes, and (\d+)/.exec(evidence['poll-limit'])?.[1]);
  expect(Math.ceil(inOnePoll / BATCH)).toBe(BATCHES);
  for (const { claim } of json.claims) expect(stdout).toContain(claim);
  expect([code, json.libuv]).toEqual([0, process.versions.uv]);
});

test('with too few descriptors, poll-limit names a limit, and that limit is enough', async () => {
  const short = await verifyWithDescriptors(1024);
  expect(byId(short, 'verdict')['poll-limit']).toBe('varies');
  const needed = /^Not tested.* limit of (\d+)/.exec(byId(short, 'evidence')['poll-limit'])?.[1];
  expect(byId(await verifyWithDescriptors(Number(needed)), 'verdict')['poll-limit']).toBe('holds');
});

test('a claim about a phase that could not be seen neither holds nor fails', async () => {
  const { json } = await cliJson(['verify'], { env: { UVSCOPE_PRECISION: 'markers' } });
  const unseen = (json as VerifyResult).claims.filter(({ evidence }) => /unknown/.test(evidence));
  expect(unseen.map(({ id }) => id)).toEqual(
    expect.arrayContaining(['refused-in-pending', 'io-in-poll']),
  );
  expect(unseen.filter(({ verdict }) => verdict !== 'varies')).toEqual([]);
});
