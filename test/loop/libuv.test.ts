// The behaviours that libuv's own test suite pins down, as far as this API can express them.
import { expect, test } from 'vitest';
import { MISSING, newLog, spin, TIMERS_LAST, throwsCode, watchedAndNot } from '../support/library';

const never = () => expect.unreachable();
const HOUR = 3_600_000;

watchedAndNot('run modes', (newLoop) => {
  test('nowait returns true without firing a distant timer', () => {
    const loop = newLoop();
    loop.timer().start(never, HOUR);
    expect(loop.run('nowait')).toBe(true);
  });

  test('once makes one pass at a time', () => {
    const loop = newLoop();
    let calls = 0;
    const idle = loop.idle().start(() => ++calls === 64 && idle.stop());
    let runs = 1;
    while (loop.run('once')) runs++;
    expect([calls, runs]).toEqual([64, 64]);
  });

  test('stop ends a default run, and the next one resumes', () => {
    const loop = newLoop();
    let calls = 0;
    const timer = loop.timer();
    timer.start(() => (++calls === 10 ? timer.stop() : calls === 1 && loop.stop()), 1, 1);
    expect([loop.run(), calls]).toEqual([true, 1]);
    expect([loop.run(), calls]).toEqual([false, 10]);
  });

  test('a stop before a run makes it do nothing', () => {
    const loop = newLoop();
    loop.timer().start(never, 0);
    loop.stop();
    expect(loop.run()).toBe(true);
  });

  test('a timer or a request makes the loop alive until it is done', () => {
    const loop = newLoop();
    for (const add of [
      () => loop.timer().start(() => {}, 1),
      () => loop.readFile(MISSING, () => {}),
    ]) {
      expect(loop.alive).toBe(false);
      add();
      expect(loop.alive).toBe(true);
      expect(loop.run()).toBe(false);
    }
  });

  test('the clock is cached, and even an empty run advances it', () => {
    const loop = newLoop();
    for (const advance of [() => expect(loop.run('nowait')).toBe(false), () => loop.updateTime()]) {
      const before = loop.nowMs;
      spin(6);
      expect(loop.nowMs).toBe(before);
      advance();
      expect(loop.nowMs).toBeGreaterThan(before);
    }
  });
});

watchedAndNot('timers', (newLoop) => {
  test('a one-shot is inactive in its callback and a repeater is active', () => {
    const loop = newLoop();
    const active = { once: [], repeat: [] };
    const once = loop.timer().start(() => active.once.push(once.active), 1);
    const repeat = loop.timer();
    repeat.start(() => active.repeat.push(repeat.active) === 3 && repeat.stop(), 1, 1);
    loop.timer().start(never, 1).stop();
    loop.run();
    expect(active).toEqual({ once: [false], repeat: [true, true, true] });
  });

  test('a new timer is inactive and does not repeat', () => {
    const { type, active, repeatMs, dueInMs } = newLoop().timer();
    expect([type, active, repeatMs, dueInMs]).toEqual(['timer', false, 0, 0]);
  });

  test('a second start replaces the first', () => {
    const loop = newLoop();
    const log = newLog();
    loop.timer().start(never, HOUR).start(log.at('second'), 1);
    loop.run();
    expect(log.seen).toEqual(['second']);
  });

  test('equal timers fire in start order', () => {
    const loop = newLoop();
    const log = newLog();
    const timers = [0, 1, 2, 3].map(() => loop.timer());
    for (const i of [2, 0, 3, 1]) timers[i].start(log.at(i), 0);
    loop.run();
    expect(log.seen).toEqual([2, 0, 3, 1]);
  });

  test('huge timeouts and intervals do not wrap round', () => {
    const loop = newLoop();
    const log = newLog();
    expect(loop.timer().start(never, 2 ** 48 - 1).dueInMs).toBe(2 ** 48 - 1);
    loop.timer().start(never, 2 ** 64);
    loop.timer().start(never, Number.MAX_VALUE);
    loop.timer().start(log.at('repeater'), 0, 2 ** 64);
    for (let i = 0; i < 3; i++) loop.run('nowait');
    expect(log.seen).toEqual(['repeater']);
  });

  test.each([0, 1])('one run of once fires a %i ms timer', (ms) => {
    const loop = newLoop();
    const log = newLog();
    loop.timer().start(log.at('fired'), ms);
    expect([loop.run('once'), log.seen]).toEqual([false, ['fired']]);
  });

  test("a timer is never early by the loop's clock", () => {
    const loop = newLoop();
    let firedAt = 0;
    loop.timer().start(() => {
      firedAt = loop.nowMs;
    }, 10);
    const startedAt = loop.nowMs;
    loop.run();
    expect(firedAt).toBeGreaterThanOrEqual(startedAt + 10);
  });

  test.each(TIMERS_LAST ? ['once', 'nowait'] : ['nowait'])(
    'an overdue repeater fires once under %s',
    (mode) => {
      const loop = newLoop();
      const log = newLog();
      loop.timer().start(log.at('fired'), 2, 2);
      spin(10);
      loop.run(mode);
      expect(log.seen).toEqual(['fired']);
    },
  );

  test('a due, unreferenced timer does not fire on a dead loop', () => {
    const loop = newLoop();
    loop.timer().start(never, 0).unref();
    expect(loop.run()).toBe(false);
  });

  test('again needs a start, postpones a repeater and leaves a one-shot alone', () => {
    const loop = newLoop();
    const timer = loop.timer();
    throwsCode(() => timer.again(), 'ERR_UVSCOPE_TIMER_NOT_STARTED');
    expect(timer.start(never, 5, HOUR).again().dueInMs).toBe(HOUR);
    expect(timer.start(never, 5).stop().again().active).toBe(false);
  });

  test('clearing the interval takes effect one firing later', () => {
    const loop = newLoop();
    let calls = 0;
    const timer = loop.timer();
    const fire = () => {
      calls++;
      timer.repeatMs = 0;
    };
    timer.start(fire, 1, 1);
    loop.run();
    expect(calls).toBe(2);
  });

  test('a timer that check restarts fires after the next prepare', () => {
    const loop = newLoop();
    const log = newLog();
    const prepare = loop.prepare().unref();
    const timer = loop.timer().start(never, HOUR);
    const check = loop.check().start(() => {
      check.stop();
      timer.start(log.at('timer'), 300);
      prepare.start(log.at('prepare'));
    });
    loop.run('nowait');
    loop.run();
    expect(log.seen.slice(0, 2)).toEqual(['prepare', 'timer']);
  });
});

watchedAndNot('idle, prepare, check and async', (newLoop) => {
  test('a spinning idle handle does not starve a timer', () => {
    const loop = newLoop();
    const idle = loop.idle().start(() => {});
    loop.timer().start(() => idle.stop(), 10);
    expect(loop.run()).toBe(false);
  });

  test('once does not sleep in a pass whose idle handle stopped itself', () => {
    const loop = newLoop();
    const log = newLog();
    const idle = loop.idle().start(() => idle.stop());
    const check = loop.check().start(log.at('check'));
    expect(loop.run('once')).toBe(true);
    idle.close(log.at('idle closed'));
    check.close(log.at('check closed'));
    expect(loop.run('once')).toBe(false);
    expect(log.seen).toEqual(['check', 'check closed', 'idle closed']);
  });

  test.each(['idle', 'prepare', 'check'])(
    '%s runs newest first, and skips a closed one',
    (type) => {
      const loop = newLoop();
      const log = newLog();
      loop[type]().start(log.at('oldest'));
      const middle = loop[type]().start(never);
      loop[type]().start(() => {
        log.at('newest')();
        middle.close();
      });
      loop.run('nowait');
      expect(log.seen).toEqual(['newest', 'oldest']);
    },
  );

  test.each(['idle', 'prepare', 'check'])('%s started from its own phase waits a pass', (type) => {
    const loop = newLoop();
    const log = newLog(() => loop.where().iteration);
    const second = loop[type]();
    loop[type]().start(() => second.start(log.at()));
    for (let i = 0; i < 3; i++) loop.run('nowait');
    expect(log.seen).toEqual([2, 3]);
  });

  test('starting an active handle keeps its callback', () => {
    const loop = newLoop();
    const log = newLog();
    loop.idle().start(log.at('first')).start(never);
    loop.run('nowait');
    expect(log.seen).toEqual(['first']);
  });

  test('async sends are merged, and wake poll so that check runs', () => {
    const loop = newLoop();
    const log = newLog();
    loop.check().start(log.at('check'));
    loop.async(log.at('async')).send().send();
    loop.run('once');
    expect(log.seen).toEqual(['async', 'check']);
  });
});

watchedAndNot('references and closing', (newLoop) => {
  const started = {
    idle: (loop) => loop.idle().start(never),
    prepare: (loop) => loop.prepare().start(never),
    check: (loop) => loop.check().start(never),
    timer: (loop) => loop.timer().start(never, 0),
    async: (loop) => loop.async(never).send(),
  };

  test.each(Object.keys(started))('a lone unreferenced %s does not hold the loop', (type) => {
    const loop = newLoop();
    const log = newLog();
    const handle = started[type](loop);
    expect([handle.type, handle.active, handle.closing]).toEqual([type, true, false]);
    expect([handle.hasRef(), handle.unref().hasRef()]).toEqual([true, false]);
    expect([handle.ref().hasRef(), loop.alive]).toEqual([true, true]);
    handle.unref();
    expect(loop.run()).toBe(false);
    handle.close(log.at('closed'));
    expect([handle.active, handle.closing, loop.handles()]).toEqual([false, true, [handle]]);
    loop.run();
    expect([log.seen, loop.handles()]).toEqual([['closed'], []]);
  });

  test('unreferencing the last handle in prepare ends the run', () => {
    const loop = newLoop();
    const prepare = loop.prepare().start(() => prepare.unref());
    expect(loop.run()).toBe(false);
  });

  test('a due timer, then check, then every close callback', () => {
    const loop = newLoop();
    const log = newLog();
    const check = loop.check().start(() => {
      log.at('check')();
      check.close(log.at('check closed'));
    });
    const timer = loop.timer().start(() => {
      log.at('timer')();
      timer.close(log.at('timer closed'));
    }, 0);
    loop.run();
    expect(log.seen).toEqual(['timer', 'check', 'check closed', 'timer closed']);
  });

  test('no callback runs inside the call that asked for it', () => {
    const loop = newLoop();
    const log = newLog();
    loop.connect(MISSING, log.at('connect'));
    loop.readFile(MISSING, log.at('read'));
    loop.timer().close(log.at('close'));
    loop.timer().start(log.at('timer'), 0);
    expect(log.seen).toEqual([]);
    loop.run();
    expect(log.seen.sort()).toEqual(['close', 'connect', 'read', 'timer']);
  });
});

watchedAndNot('embedding and metrics', (newLoop) => {
  test('the backend timeout is 0 when dead, the next timer, or for ever', () => {
    const loop = newLoop();
    const timeouts = [loop.backendTimeoutMs];
    const timer = loop.timer().start(never, 1000);
    timeouts.push(loop.backendTimeoutMs);
    timer.stop();
    loop.async(never);
    loop.timer().close(() => timeouts.push(loop.backendTimeoutMs));
    loop.run('nowait');
    expect([...timeouts, loop.backendTimeoutMs]).toEqual([0, 1000, -1, -1]);
  });

  test('waiting is idle time and spinning is not', () => {
    const loop = newLoop();
    loop.timer().start(() => spin(5), 0);
    loop.run();
    expect(loop.metrics().idleTimeNs).toBe(0);
    const from = performance.now();
    loop.timer().start(() => spin(50), 300);
    loop.run();
    expect(loop.metrics().idleTimeNs).toBeGreaterThan(0);
    expect(loop.metrics().idleTimeNs / 1e6).toBeLessThanOrEqual(performance.now() - from - 50);
  });

  test('the loop count rises between prepare and poll, where libuv has one', () => {
    const loop = newLoop();
    const log = newLog(() => loop.metrics().loopCount);
    loop.prepare().start(log.at());
    loop.async(log.at()).send();
    loop.run('nowait');
    expect(log.seen).toEqual(TIMERS_LAST ? [0, 1] : [null, null]);
    expect(loop.metrics().events).toBe(TIMERS_LAST ? 1 : null);
  });
});
