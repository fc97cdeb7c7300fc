import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { truncateSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { folder } from '../support/child';
import {
  MISSING,
  newLog,
  newLoop,
  spin,
  TIMERS_COLLECTED,
  throwsCode,
  watchedAndNot,
} from '../support/library';

function read(path) {
  const loop = newLoop();
  let result;
  loop.readFile(path, (error, data) => {
    result = { code: error?.code, data, phase: loop.where().phase };
  });
  loop.run();
  return result;
}

test('immediates run in order, and one added by an immediate waits a pass', () => {
  const loop = newLoop();
  const log = newLog((name) => `${name} ${loop.where().phase} ${loop.where().iteration}`);
  loop.setImmediate(() => loop.setImmediate(log.at('nested')));
  loop.setImmediate(log.at('a'));
  loop.setImmediate(log.at('cancelled')).cancel();
  loop.setImmediate(log.at('b'));
  expect(loop.run()).toBe(false);
  expect(log.seen).toEqual(['a check 1', 'b check 1', 'nested check 2']);
  expect(loop.handles()).toEqual([]);
});

test('a cancelled timeout or immediate lets the loop die, and a late cancel harms no other', () => {
  const loop = newLoop();
  const log = newLog();
  loop.setTimeout(log.at('cancelled'), 3_600_000).cancel();
  loop.setImmediate(log.at('cancelled')).cancel();
  expect(loop.alive).toBe(false);
  const first = loop.setTimeout(log.at('first'));
  loop.run();
  loop.setTimeout(log.at('second'), 0);
  expect(loop.backendTimeoutMs).toBe(1);
  first.cancel();
  loop.run();
  expect(log.seen).toEqual(['first', 'second']);
});

watchedAndNot('timeouts that share a handle', (newLoop) => {
  test('they keep their order among timers of the same deadline', () => {
    const loop = newLoop();
    const [ran, started] = [[], []];
    // In a callback, a timer counts from the reading of the clock that the timeout before it took.
    loop.setImmediate(() => {
      for (let i = 0; i < 3000; i++) {
        const ms = 1 + ((i * 7) % 3);
        if (i % 5 === 4) loop.timer().start(() => ran.push(i), ms);
        else loop.setTimeout(() => ran.push(i), ms);
        started.push({ i, deadlineMs: loop.nowMs + ms });
      }
    });
    loop.run();
    expect(ran).toEqual(started.sort((a, b) => a.deadlineMs - b.deadlineMs).map(({ i }) => i));
  });

  test('thousands that cannot share are run, again and again', () => {
    const loop = newLoop();
    const between = loop.timer();
    let calls = 0;
    for (let round = 0; round < 3; round++) {
      for (let i = 0; i < 3000; i++) {
        loop.setTimeout(() => calls++);
        between.start(() => {}, 0);
      }
      loop.run();
    }
    expect([calls, loop.handles()]).toEqual([9000, [between]]);
  });

  test('one that throws or cancels another leaves the rest to run in that pass', () => {
    const loop = newLoop();
    const log = newLog();
    const callbacks = [() => timeouts[2].cancel(), () => JSON.parse('{'), log.at(2), log.at(3)];
    const timeouts = callbacks.map((callback) => loop.setTimeout(callback));
    spin(3);
    expect(() => loop.run()).toThrow(SyntaxError);
    expect([log.seen, loop.alive]).toEqual([[3], false]);
  });

  test('a tick between two may cancel the second, and a new one is then not early', async () => {
    const loop = newLoop();
    const log = newLog();
    let waitedMs;
    loop.setTimeout(() =>
      process.nextTick(() => {
        second.cancel();
        const fromMs = performance.now();
        loop.setTimeout(() => {
          waitedMs = performance.now() - fromMs;
        }, 30);
      }),
    );
    const second = loop.setTimeout(log.at('second'));
    await loop.runAsync();
    expect([log.seen, waitedMs > 27]).toEqual([[], true]);
  });
});

test('an overdue timeout wins at the start, and loses from an I/O callback', () => {
  const loop = newLoop();
  const log = newLog();
  const race = () => {
    loop.setTimeout(log.at('timeout'), 0);
    loop.setImmediate(log.at('immediate'));
    spin(3);
  };
  race();
  loop.run();
  loop.readFile(MISSING, race);
  loop.run();
  expect(log.seen).toEqual(['timeout', 'immediate', 'immediate', 'timeout']);
});

test('a timer that is started after a pause is not early', () => {
  const loop = newLoop();
  spin(30);
  const from = performance.now();
  loop.timer().start(() => {}, 20);
  loop.run();
  expect(performance.now() - from).toBeGreaterThanOrEqual(18);
});

test('once does not sleep for a timer that is already due', () => {
  const loop = newLoop();
  loop.timer().start(() => {}, 20);
  spin(25);
  loop.run('once');
  expect(loop.metrics().idleTimeNs).toBe(0);
});

watchedAndNot('timers that are started by timers', (newLoop) => {
  test('one that restarts itself at 0 ms fires once a pass, and stop works', () => {
    const loop = newLoop();
    let calls = 0;
    const timer = loop.timer();
    const fire = () => {
      if (++calls === 10) loop.stop();
      timer.start(fire, 0);
    };
    timer.start(fire, 0);
    expect([loop.run('nowait'), calls]).toEqual([true, 1]);
    expect([timer.active, timer.dueInMs, loop.backendTimeoutMs]).toEqual([true, 0, 0]);
    expect([loop.run(), calls]).toEqual([true, 10]);
  });

  test('an endless chain of new ones does not trap the pass', () => {
    const loop = newLoop();
    const chain = () => loop.timer().start(chain, 0);
    chain();
    expect(loop.run('nowait')).toBe(true);
  });

  test('a slow repeater that updates the clock does not trap the pass', () => {
    const loop = newLoop();
    let calls = 0;
    const slow = () => {
      calls++;
      spin(3);
      loop.updateTime();
    };
    loop.timer().start(slow, 0, 1);
    expect([loop.run('nowait'), calls]).toEqual([true, 1]);
  });

  test('a new one runs in the same pass only where libuv does that', () => {
    const loop = newLoop();
    const log = newLog();
    loop.timer().start(() => loop.timer().start(log.at('second'), 0), 0);
    loop.run('nowait');
    expect(log.seen).toEqual(TIMERS_COLLECTED ? [] : ['second']);
  });
});

test.each([0, 5, 5_000_000])('readFile gives all %i bytes, in poll', (size) => {
  const bytes = Buffer.alloc(size, 'né');
  const { data, ...rest } = read(join(folder({ 'é x': bytes }), 'é x'));
  expect([data.equals(bytes), rest]).toEqual([true, { code: undefined, phase: 'poll' }]);
});

test('readFile refuses what is not a readable regular file', () => {
  const dir = folder({ huge: '' });
  execFileSync('mkfifo', [join(dir, 'fifo')]);
  truncateSync(join(dir, 'huge'), 2 ** 31);
  const paths = [MISSING, dir, join(dir, 'fifo'), '/dev/zero', join(dir, 'huge')];
  const codes = paths.map((path) => read(path).code);
  expect(codes).toEqual(['ENOENT', 'EISDIR', 'EFTYPE', 'EFTYPE', 'EFBIG']);
});

test('connect succeeds in poll and fails in pending', async () => {
  const path = join(folder(), 's');
  const server = createServer((socket) => socket.destroy()).listen(path);
  await once(server, 'listening');
  const loop = newLoop();
  const seen = [];
  for (const target of [path, MISSING]) {
    loop.connect(target, (error) => seen.push([error?.code ?? error, loop.where().phase]));
  }
  loop.run();
  server.close();
  expect(seen).toEqual([
    ['ENOENT', 'pending'],
    [null, 'poll'],
  ]);
  throwsCode(() => loop.connect(`/${'x'.repeat(200)}`, () => {}), 'ENAMETOOLONG');
});
