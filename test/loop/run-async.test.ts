import { AsyncLocalStorage } from 'node:async_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { inChild, PRELUDE, run, script } from '../support/child';
import {
  MISSING,
  newLog,
  newLoop,
  TIMERS_LAST,
  throwsCode,
  watchedAndNot,
} from '../support/library';

const HOUR = 3_600_000;

function withJobs(log, name) {
  return () => {
    log.at(name)();
    Promise.resolve().then(log.at(`${name} promise`));
    process.nextTick(log.at(`${name} tick`));
  };
}

watchedAndNot('runAsync', (newLoop) => {
  test('drains ticks and promise jobs after every callback, inside its phase', async () => {
    const loop = newLoop();
    const log = newLog((name) => `${name} in ${loop.where().phase}`);
    for (const name of ['t1', 't2']) loop.timer().start(withJobs(log, name), 0);
    for (const name of ['i1', 'i2']) loop.setImmediate(withJobs(log, name));
    await loop.runAsync();
    const expected = Object.entries({ t1: 'timers', t2: 'timers', i1: 'check', i2: 'check' });
    expect(log.seen).toEqual(
      expected.flatMap(([name, phase]) =>
        ['', ' tick', ' promise'].map((job) => `${name}${job} in ${phase}`),
      ),
    );
  });

  test('starts as a default run does', async () => {
    const loop = newLoop();
    const log = newLog(() => loop.where());
    loop.timer().start(log.at(), 0);
    await loop.runAsync();
    expect(log.seen).toEqual([{ phase: 'timers', iteration: TIMERS_LAST ? 0 : 1 }]);
  });

  test('makes no pass while it waits, and wakes for work from the host', async () => {
    const loop = newLoop();
    const log = newLog();
    const async = loop.async(() => loop.readFile(MISSING, () => async.close(log.at('closed'))));
    const done = loop.runAsync();
    for (let i = 0; i < 10; i++) await sleep(2);
    expect(loop.where()).toEqual({ phase: 'outside', iteration: 1 });
    await new Promise((resolve) => loop.timer().start(resolve, 5));
    await new Promise((resolve) => loop.setImmediate(resolve));
    async.send();
    await done;
    expect(log.seen).toEqual(['closed']);
  });

  test('a spinning loop leaves the host running, and stop ends it', async () => {
    const loop = newLoop();
    const timer = loop.timer();
    const restart = () => timer.start(restart, 0);
    restart();
    setTimeout(() => loop.stop(), 10);
    await loop.runAsync();
    expect(loop.alive).toBe(true);
  });
});

test('under run, ticks and promise jobs wait until it returns', async () => {
  const loop = newLoop();
  const log = newLog();
  loop.setImmediate(withJobs(log, 'a'));
  loop.setImmediate(log.at('b'));
  loop.run();
  expect(log.seen).toEqual(['a', 'b']);
  await sleep(1);
  expect(log.seen).toHaveLength(4);
});

test('an exception or an abort rejects, and the loop stays usable', async () => {
  const loop = newLoop();
  const timer = loop.timer().start(() => {}, HOUR);
  loop.setImmediate(() => {
    throw new Error('boom');
  });
  await expect(loop.runAsync()).rejects.toThrow('boom');
  const controller = new AbortController();
  setTimeout(() => controller.abort(), 5);
  const aborted = { name: 'AbortError' };
  await expect(loop.runAsync({ signal: controller.signal })).rejects.toMatchObject(aborted);
  await expect(loop.runAsync({ signal: controller.signal })).rejects.toMatchObject(aborted);
  await expect(loop.runAsync({ signal: 1 })).rejects.toThrow(/AbortSignal/);
  timer.close();
  await loop.runAsync();
  expect(loop.alive).toBe(false);
});

test('a second run is refused, and close ends the first', async () => {
  const loop = newLoop();
  loop.timer().start(() => {}, HOUR);
  const done = loop.runAsync();
  throwsCode(() => loop.run(), 'ERR_UVSCOPE_LOOP_RUNNING');
  await expect(loop.runAsync()).rejects.toMatchObject({ code: 'ERR_UVSCOPE_LOOP_RUNNING' });
  await sleep(5);
  loop.close();
  await done;
  throwsCode(() => loop.timer(), 'ERR_UVSCOPE_LOOP_CLOSED');
});

test("callbacks get the run's async context, or the one that scheduled them during it", async () => {
  const storage = new AsyncLocalStorage();
  const loop = newLoop();
  const log = newLog(() => storage.getStore());
  loop.setImmediate(log.at());
  storage.run('run', () => loop.run());
  loop.setImmediate(log.at());
  loop.setImmediate(() => storage.run('inner', () => loop.setTimeout(log.at())));
  await storage.run('runAsync', () => loop.runAsync());
  storage.disable();
  expect(log.seen).toEqual(['run', 'runAsync', 'inner']);
});

test('it holds the process and its async context, with no other reference to the loop', async () => {
  const printed = await inChild(
    `const storage = new (require('node:async_hooks').AsyncLocalStorage)();
    (() => {
      const loop = new (require(ROOT).Loop)();
      loop.setTimeout(() => print(storage.getStore()), 50);
      storage.run({ kept: true }, () => void loop.runAsync());
    })();
    setTimeout(gc, 5);`,
    { flags: ['--expose-gc'] },
  );
  expect(printed).toEqual([{ kept: true }]);
});

test('what a tick or a promise job throws is uncaught, and the run goes on', async () => {
  const body = `
    const loop = new (require(ROOT).Loop)();
    const fail = (message) => () => { throw new Error(message); };
    loop.setImmediate(() => process.nextTick(fail('tick')));
    loop.setImmediate(() => queueMicrotask(fail('microtask')));
    loop.setImmediate(() => loop.setTimeout(() => print('timer')));
    loop.runAsync().then(() => print('resolved'));`;
  const handled = await inChild(
    `process.on('uncaughtException', (e) => print(e.message)); ${body}`,
  );
  expect(handled).toEqual(['tick', 'microtask', 'timer', 'resolved']);
  const { code, stderr } = await run([script(PRELUDE + body)]);
  expect([code, stderr]).toEqual([1, expect.stringContaining('Error: tick')]);
});

test('each callback is the right one, though an async hook runs another loop just before it', async () => {
  const printed = await inChild(`
    const { Loop } = require(ROOT);
    const [loop, other] = [new Loop(), new Loop()];
    const fired = [];
    let passes = 0;
    other.idle().start(() => passes++);
    require('node:async_hooks').createHook({ before: () => other.run('nowait') }).enable();
    for (const name of ['a', 'b', 'c']) loop.timer().start(() => fired.push(name), 0);
    loop.runAsync().then(() => print({ fired, interleaved: passes >= 3 }));`);
  expect(printed).toEqual([{ fired: ['a', 'b', 'c'], interleaved: true }]);
});
