// Poll and signal handles and work: the behaviours that libuv's own tests pin down, and its traps.
import { closeSync, openSync, readFileSync, readSync, writeSync } from 'node:fs';
import { expect, test } from 'vitest';
import { inChild, PRELUDE, ROOT, run, script } from '../support/child';
import { newLog, newLoop, spin, throwsCode, uvscope, watchedAndNot } from '../support/library';
import { fifoPath, newFifo, newPipe } from './descriptors';

const never = () => expect.unreachable();
const HOUR = 3_600_000;
const raise = (signal) => process.kill(process.pid, signal);

watchedAndNot('poll', (newLoop) => {
  test('five pipes move their data, and their readers see the end', () => {
    const loop = newLoop();
    const [chunk, phases] = [Buffer.alloc(4096), new Set()];
    const totals = Array.from({ length: 5 }, () => {
      const [reading, writing] = newPipe();
      const [reader, writer] = [loop.poll(reading), loop.poll(writing)];
      const total = { written: 0, read: 0 };
      writer.start(['writable'], (error, events) => {
        expect([error, events]).toEqual([null, ['writable']]);
        total.written += writeSync(writing, chunk);
        if (total.written === 400 * 4096) writer.close(() => closeSync(writing));
      });
      reader.start(['readable'], () => {
        phases.add(loop.where().phase);
        const length = readSync(reading, chunk, 0, 1000);
        total.read += length;
        if (length === 0) reader.close(() => closeSync(reading));
      });
      return total;
    });
    expect([loop.run(), [...phases]]).toEqual([false, ['poll']]);
    expect(totals).toEqual(Array(5).fill({ written: 400 * 4096, read: 400 * 4096 }));
  });

  test('an event comes in every pass while it holds, and a new start replaces the old', () => {
    const [loop, fd, seen] = [newLoop(), newFifo(), []];
    const poll = loop.poll(fd).start(['writable'], never);
    poll.start(['readable', 'writable'], (_, events) => seen.push(events.join()));
    loop.run('once');
    writeSync(fd, 'x');
    loop.run('once');
    loop.run('once');
    expect(seen).toEqual(['writable', 'readable,writable', 'readable,writable']);
    expect([poll.type, poll.active, poll.start([], never).active, loop.run()]).toEqual([
      'poll',
      true,
      false,
      false,
    ]);
  });

  test('one that is stopped or closed by an earlier callback of the pass is not called', () => {
    const [loop, fd] = [newLoop(), newFifo()];
    let calls = 0;
    const polls = Array.from({ length: 64 }, () => loop.poll(fd));
    for (const poll of polls) {
      poll.start(['writable'], () => {
        calls++;
        for (const [i, each] of polls.entries()) i % 2 ? each.stop() : each.close(() => calls++);
      });
    }
    expect([loop.run(), calls]).toEqual([false, 33]);
  });

  test("a pipe's reader going away is an error, which stops the handle", () => {
    const [loop, [reading, writing], seen] = [newLoop(), newPipe(), []];
    const poll = loop
      .poll(writing)
      .start(['writable'], (error, events) => seen.push(error.code, events, poll.active));
    closeSync(reading);
    closeSync(writing);
    expect([loop.run(), seen]).toEqual([false, ['EBADF', [], false]]);
  });

  test('once waits for it, and that is sleep', () => {
    const [loop, fd] = [newLoop(), newFifo()];
    loop.poll(fd).start(['readable'], never);
    let fired = false;
    loop.timer().start(() => {
      fired = true;
    }, 200);
    loop.run('once');
    expect([fired, loop.metrics().idleTimeNs > 0]).toEqual([true, true]);
  });
});

test('what cannot be polled is refused, and leaves no handle', () => {
  const loop = newLoop();
  for (const path of [ROOT, `${ROOT}package.json`]) {
    const fd = openSync(path);
    if (process.platform === 'linux') throwsCode(() => loop.poll(fd), 'EPERM', /use readFile/);
    closeSync(fd);
    throwsCode(() => loop.poll(fd), 'EBADF');
  }
  throwsCode(() => loop.poll(-1), 'ERR_UVSCOPE_OUT_OF_RANGE');
  throwsCode(() => loop.poll('0'), 'ERR_UVSCOPE_INVALID_ARG_TYPE');
  expect(loop.handles()).toEqual([]);
  const poll = loop.poll(newFifo());
  throwsCode(() => poll.start('readable', never), 'ERR_UVSCOPE_INVALID_ARG_TYPE');
  throwsCode(() => poll.start(['read'], never), 'ERR_UVSCOPE_INVALID_ARG_VALUE');
  poll.close();
  throwsCode(() => poll.start(['readable'], never), 'ERR_UVSCOPE_HANDLE_CLOSING');
});

test.runIf(process.platform === 'linux')('a blocking descriptor stays one', () => {
  const fd = openSync(fifoPath(), 'r+');
  const flags = () => /flags:\s*(\d+)/.exec(readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8'))[1];
  const before = flags();
  newLoop().poll(fd);
  expect(flags()).toBe(before);
  closeSync(fd);
});

test('polling every descriptor that there is, from two loops, does not abort', async () => {
  const [refused] = await inChild(`
    const loops = [0, 1].map(() => new (require(ROOT).Loop)());
    const codes = new Set();
    for (const loop of loops) for (let fd = 0; fd < 60; fd++) {
      try { loop.poll(fd).start(['readable', 'writable'], () => {}); } catch ({ code }) { codes.add(code); }
    }
    for (const loop of loops) loop.run('nowait');
    for (const loop of loops) loop.close();
    print([...codes]);`);
  if (process.platform === 'linux') expect(refused).toContain('ELOOP');
});

test('a loop that waits on a new poll handle can be timed out, and woken under runAsync', async () => {
  const printed = await inChild(`
    const loop = new (require(ROOT).Loop)();
    const fd = fs.openSync(${JSON.stringify(fifoPath())}, 'r+');
    const poll = loop.poll(fd).start(['readable'], (_, events) => { print(events); poll.close(); });
    try { require('node:vm').runInNewContext('loop.run()', { loop }, { timeout: 100 }); } catch ({ code }) { print(code); }
    setTimeout(() => fs.writeSync(fd, 'x'), 50);
    loop.runAsync().then(() => print('done'));`);
  expect(printed).toEqual(['ERR_SCRIPT_EXECUTION_TIMEOUT', ['readable'], 'done']);
});

watchedAndNot('signal', (newLoop) => {
  test('each of several handles gets each signal once, in poll', () => {
    const loop = newLoop();
    const names = ['SIGURG', 'SIGURG', 'SIGWINCH', 'SIGWINCH'];
    const seen = names.map((name) => {
      const calls = [];
      const handle = loop
        .signal()
        .start(name, (signal) => calls.push([signal, loop.where().phase]) === 10 && handle.close());
      return calls;
    });
    let left = 10;
    const timer = loop
      .timer()
      .start(() => [raise('SIGURG'), raise('SIGWINCH'), --left || timer.close()], 1, 1);
    loop.run();
    expect(seen).toEqual(names.map((name) => Array(10).fill([name, 'poll'])));
  });

  test('a stopped one hears nothing, and can be started for another signal', () => {
    const [loop, { seen, at }] = [newLoop(), newLog()];
    const signal = loop.signal().start('SIGURG', never).stop();
    raise('SIGURG');
    expect([signal.type, signal.active, loop.run()]).toEqual(['signal', false, false]);
    signal.start('SIGURG', never).start('SIGWINCH', at('changed'));
    raise('SIGURG');
    raise('SIGWINCH');
    loop.run('once');
    expect(seen).toEqual(['changed']);
  });

  test('one that is closed with a signal undelivered keeps the loop until its close callback', () => {
    const [loop, { seen, at }] = [newLoop(), newLog()];
    const signal = loop.signal().start('SIGURG', never).unref();
    raise('SIGURG');
    signal.close(at('closed'));
    expect([loop.alive, loop.run(), seen, loop.handles()]).toEqual([true, false, ['closed'], []]);
  });
});

test('two loops both hear a signal', () => {
  const [loops, { seen, at }] = [[newLoop(), newLoop()], newLog()];
  for (const [i, loop] of loops.entries()) loop.signal().start('SIGURG', at(i));
  raise('SIGURG');
  for (const loop of loops) loop.run('once');
  expect(seen).toEqual([0, 1]);
});

test.each([
  ['SIGKILL', 'EINVAL'],
  ['SIGSEGV', 'ERR_UVSCOPE_INVALID_ARG_VALUE'],
  ['toString', 'ERR_UVSCOPE_INVALID_ARG_VALUE'],
  [12, 'ERR_UVSCOPE_INVALID_ARG_TYPE'],
])('%s is refused', (name, code) => throwsCode(() => newLoop().signal().start(name, never), code));

test.each(['signal.stop()', 'signal.close()', 'loop.close()'])(
  'after %s, a signal does what it did before',
  async (end) => {
    const path = script(`${PRELUDE}
    for (const name of ['SIGPIPE', 'SIGUSR2', 'SIGTERM']) {
      if (name === 'SIGUSR2') process.on(name, () => { print(name); process.kill(process.pid, 'SIGTERM'); });
      const loop = new (require(ROOT).Loop)();
      const signal = loop.signal().start(name, print);
      ${end};
    }
    for (const name of ['SIGPIPE', 'SIGUSR2']) process.kill(process.pid, name);
    setTimeout(() => {}, 60000);`);
    expect(await run([path])).toMatchObject({ stdout: '"SIGUSR2"\n', signal: 'SIGTERM' });
  },
);

watchedAndNot('work', (newLoop) => {
  test('it keeps the loop alive, and is called back once, from poll, with its times', () => {
    const [loop, seen] = [newLoop(), []];
    const job = loop.work(30, (error, { waitedNs, ranNs }) =>
      seen.push([error, loop.where().phase, waitedNs > 0, ranNs >= 30e6]),
    );
    expect([loop.alive, seen.length, loop.run()]).toEqual([true, 0, false]);
    job.cancel();
    expect([loop.run(), seen]).toEqual([false, [[null, 'poll', true, true]]]);
  });

  test('a job waits while the pool is full', () => {
    const [loop, waits] = [newLoop(), []];
    for (let i = 0; i < 5; i++)
      loop.work(400, (_, { waitedNs }) => {
        waits[i] = waitedNs;
      });
    loop.run();
    expect(waits[4]).toBeGreaterThan(50e6);
  });

  test('cancelled work gets ECANCELED from the loop, whether it was queued or running', () => {
    const [loop, seen] = [newLoop(), []];
    const jobs = Array.from({ length: 16 }, (_, i) =>
      loop.work(HOUR, (error, { ranNs }) => {
        seen[i] = [error.code, ranNs];
      }),
    );
    spin(20);
    for (const job of [...jobs.reverse(), ...jobs]) job.cancel();
    expect(seen).toEqual([]);
    loop.run();
    expect(seen.map(([code]) => code)).toEqual(Array(16).fill('ECANCELED'));
    expect(seen.slice(4).map(([, ranNs]) => ranNs)).toEqual(Array(12).fill(0));
  });
});

test('closing a loop ends its work at once', () => {
  const [loop, codes] = [new uvscope.Loop(), []];
  for (let i = 0; i < 6; i++) loop.work(HOUR, ({ code }) => codes.push(code));
  spin(20);
  loop.close();
  expect(codes).toEqual(Array(6).fill('ECANCELED'));
});

const BUSY =
  "const loop = new (require(ROOT).Loop)(); for (let i = 0; i < 6; i++) loop.work(1e9, () => {}); loop.signal().start('SIGURG', () => {}); spin(20);";

test.each([
  ['ends by itself', BUSY],
  ['calls process.exit()', `${BUSY} process.exit();`],
  [
    'terminates a worker that has it',
    `const worker = new (require('node:worker_threads').Worker)(${JSON.stringify(`${PRELUDE}${BUSY} require('node:worker_threads').parentPort.postMessage(0); loop.run();`)}, { eval: true });
    worker.on('message', () => worker.terminate());`,
  ],
])('unfinished work does not hold a process that %s', async (_, body) => {
  expect(await inChild(body)).toEqual([]);
});

test('every getter sees what was ordered before it, in a callback and across loops', () => {
  const [loop, other, seen] = [newLoop(), newLoop(), []];
  loop.setImmediate(() => {
    const timers = Array.from({ length: 500 }, (_, i) =>
      (i % 7 ? loop : other).timer().start(never, HOUR + i),
    );
    const last = timers.at(-1);
    seen.push(
      last.active,
      last.dueInMs,
      other.alive,
      last.stop().active,
      last.start(never, 5, 9).again().dueInMs,
    );
    for (const timer of timers) timer.close();
    seen.push(loop.backendTimeoutMs);
  });
  expect([loop.run(), other.run(), seen]).toEqual([
    false,
    false,
    [true, HOUR + 499, true, false, 9, 0],
  ]);
});

test('a timer that is started between runs counts from then', () => {
  const loop = newLoop();
  const timer = loop.timer().start(never, HOUR);
  spin(30);
  loop.updateTime();
  expect(timer.dueInMs).toBeLessThan(HOUR - 28);
});

test("a closed loop's orders do not reach the next to have its number", () => {
  const closed = new uvscope.Loop();
  closed.timer();
  closed.close();
  const [loop, { seen, at }] = [newLoop(), newLog()];
  const idle = loop.idle().start(() => idle.close(at('closed')));
  expect([loop.run(), seen]).toEqual([false, ['closed']]);
});
