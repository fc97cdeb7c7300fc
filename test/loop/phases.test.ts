import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { MISSING, newLog, newLoop, spin, TIMERS_LAST, watchedAndNot } from '../support/library';

const label = ({ phase, iteration }) => `${phase} ${iteration}`;

/** Puts a callback in each of the seven phases. */
function fill(loop, at) {
  loop.timer().start(at('timers'), 0);
  loop.connect(MISSING, at('pending'));
  for (const type of ['idle', 'prepare', 'check']) loop[type]().start(at(type));
  loop.async(at('poll')).send();
  loop.timer().close(at('close'));
}

const MIDDLE = ['pending 1', 'idle 1', 'prepare 1', 'poll 1', 'check 1', 'close 1'];

watchedAndNot('where', (newLoop) => {
  test('is main, then each phase, then outside', () => {
    const loop = newLoop();
    const log = newLog((name) => `${name} ${loop.where().iteration} is ${label(loop.where())}`);
    expect(loop.where()).toEqual({ phase: 'main', iteration: 0 });
    fill(loop, log.at);
    loop.run('nowait');
    const order = TIMERS_LAST ? [...MIDDLE, 'timers 1'] : ['timers 1', ...MIDDLE];
    expect(log.seen).toEqual(order.map((place) => `${place} is ${place}`));
    expect(loop.where()).toEqual({ phase: 'outside', iteration: 1 });
  });

  test('the timers pass before the first iteration keeps the previous number', () => {
    const loop = newLoop();
    const log = newLog(() => label(loop.where()));
    for (let run = 0; run < 2; run++) {
      loop.timer().start(log.at(), 0);
      loop.run();
    }
    expect(log.seen).toEqual(TIMERS_LAST ? ['timers 0', 'timers 1'] : ['timers 1', 'timers 2']);
  });

  test('pending after poll is in the same iteration, and pending after check in the next', () => {
    const loop = newLoop();
    const log = newLog(() => label(loop.where()));
    const async = loop.async(() => {
      loop.connect(MISSING, log.at());
      loop.setImmediate(() => loop.connect(MISSING, log.at()));
      async.close();
    });
    async.send();
    loop.run();
    expect(log.seen).toEqual(['pending 1', 'pending 2']);
  });

  test('a timer that once sleeps for is in that iteration', () => {
    const loop = newLoop();
    const log = newLog(() => label(loop.where()));
    loop.timer().start(log.at(), 5);
    loop.run('once');
    expect(log.seen).toEqual(['timers 1']);
  });

  test('each loop has its own position', () => {
    const [outer, inner] = [newLoop(), newLoop()];
    const log = newLog(() => [outer.where().phase, inner.where().phase]);
    inner.timer().close(log.at());
    outer.readFile(fileURLToPath(import.meta.url), () => inner.run());
    outer.run();
    expect(log.seen).toEqual([['poll', 'close']]);
  });
});

const PASS = ['prepare 1', 'poll 1', 'check 1', 'close 1'];

test.each([
  ['default', ['timers 0', ...PASS, 'timers 1'], ['timers 1', ...PASS]],
  ['once', [...PASS, 'timers 1'], ['timers 1', ...PASS, 'timers 1']],
  ['nowait', [...PASS, 'timers 1'], ['timers 1', ...PASS]],
])('%s enters the phases that this libuv passes through', (mode, since, before) => {
  const loop = newLoop();
  const heard = [];
  loop.onPhase((entry) => heard.push({ ...entry, where: label(loop.where()) }));
  const recording = loop.record();
  loop.timer().close();
  loop.run(mode);
  const { entries, dropped } = recording.stop();
  expect(entries.map(label)).toEqual(TIMERS_LAST ? since : before);
  expect(heard).toEqual(entries.map((entry) => ({ ...entry, where: label(entry) })));
  expect(dropped).toBe(0);
});

test("an entry comes before its phase's callbacks, even those started late", () => {
  const loop = newLoop();
  const log = newLog();
  loop.onPhase(({ phase }) => log.seen.push(`enter ${phase}`));
  fill(loop, log.at);
  loop.run('nowait');
  const callbacks = log.seen.filter((line) => !line.startsWith('enter'));
  expect(callbacks).toHaveLength(7);
  expect(log.seen).toEqual(callbacks.flatMap((phase) => [`enter ${phase}`, phase]));
});

test('entries are timed on the clock of performance.now()', () => {
  const loop = newLoop();
  const recording = loop.record();
  const readings = [];
  loop.idle().start(() => readings.push(performance.now() * 1e6) === 20_000 && loop.stop());
  loop.run();
  const { entries } = recording.stop();
  const times = (phase) => entries.filter((e) => e.phase === phase).map((e) => e.timeNs);
  const [idle, prepare] = [times('idle'), times('prepare')];
  const SLACK_NS = 20_000;
  const misplaced = readings.filter(
    (ns, i) => ns < idle[i] - SLACK_NS || ns > prepare[i] + SLACK_NS,
  );
  expect([idle.length, misplaced]).toEqual([20_000, []]);
  expect(entries.every((e, i) => i === 0 || e.timeNs >= entries[i - 1].timeNs)).toBe(true);
});

test('a listener can take one phase, and stop itself or another', () => {
  const loop = newLoop();
  const log = newLog();
  const first = loop.onPhase('check', () => {
    log.at('first')();
    first.stop();
    second.stop();
    loop.onPhase('poll', log.at('third'));
  });
  const second = loop.onPhase('check', log.at('second'));
  loop.idle().start(() => {});
  for (let i = 0; i < 2; i++) loop.run('nowait');
  expect(log.seen).toEqual(['first', 'third']);
});

test('a listener that is added in close hears the next timers pass', () => {
  const loop = newLoop();
  const heard = [];
  loop.timer().close(() => loop.onPhase(({ phase }) => heard.push(phase)));
  const idle = loop.idle().start(() => heard.length > 0 && idle.stop());
  loop.run();
  expect(heard.slice(0, 2)).toEqual(['timers', 'idle']);
});

test("a listener's exception comes out of run, and other listeners still hear", () => {
  const loop = newLoop();
  const log = newLog();
  const failing = loop.onPhase('poll', () => {
    throw new Error('from a listener');
  });
  loop.onPhase('poll', log.at('heard'));
  loop.idle().start(() => {});
  expect(() => loop.run()).toThrow('from a listener');
  failing.stop();
  expect(log.seen).toEqual(['heard']);
});

test('a recording has the times that a listener hears, across a long sleep too', () => {
  const loop = newLoop();
  loop.setImmediate(() => {});
  loop.run();
  const [recording, heard] = [loop.record(), []];
  loop.onPhase((entry) => heard.push(entry));
  loop.setTimeout(() => {}, 600);
  loop.run();
  expect(recording.stop().entries).toEqual(heard);
  expect(heard.at(-1).timeNs - heard[0].timeNs).toBeGreaterThan(2 ** 28);
});

test('a full recording keeps its first entries and counts the rest', () => {
  const loop = newLoop();
  const [small, large] = [loop.record({ capacity: 3 }), loop.record()];
  loop.idle().start(() => {});
  for (let i = 0; i < 10; i++) loop.run('nowait');
  loop.close();
  const all = large.stop().entries;
  expect(all).toHaveLength(60);
  expect(small.stop()).toEqual({ entries: all.slice(0, 3), dropped: 57 });
  expect(small.stop()).toBe(small.stop());
});

test.each(['default', 'once'])('watching does not shorten the sleep of %s', (mode) => {
  const loop = newLoop();
  const log = newLog();
  loop.onPhase('poll', () => spin(1));
  loop.timer().start(log.at('fired'), 40);
  loop.run(mode);
  expect(log.seen).toEqual(['fired']);
  expect(loop.where().iteration).toBeLessThanOrEqual(TIMERS_LAST ? 1 : 2);
});
