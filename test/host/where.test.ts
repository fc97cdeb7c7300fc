import { describe, expect, test } from 'vitest';
import { inChild } from '../support/child';
import { EXACT, TIMERS_LAST } from '../support/library';
import { buildAddon, EACH_ORDER, EACH_PHASE } from './programs';

const SETUP = `${EACH_PHASE}
const { host, Loop } = require(ROOT);
const say = () => print(host.where().phase);`;
const child = (body, options) => inChild(SETUP + body, options);

describe.runIf(EXACT)('with the stack reader', () => {
  test('where is right in main, in every phase, and outside', async () => {
    const printed = await child(`
      say(); each(say); print(host.precision);
      process.on('beforeExit', say).on('exit', () => { say(); print(host.precision); });`);
    expect(printed).toEqual(['main', 'exact', ...EACH_ORDER, 'outside', 'outside', 'exact']);
  });

  test('iterations are those of the passes, in both pending rounds', async () => {
    const [timers, before, close, poll, after, check] = await child(`
      host.attach();
      each(() => print(host.where().iteration));
      spin(5);`);
    expect([timers, before, close]).toEqual([TIMERS_LAST ? 0 : 1, 1, 1]);
    expect([after, check]).toEqual([poll, poll]);
    expect(poll).toBeGreaterThan(1);
  });

  test('it is right again each time that beforeExit restarts the loop', async () => {
    const printed = await child(`
      let rounds = 0;
      host.attach();
      process.on('beforeExit', () => { say(); if (rounds++ < 2) { each(say); spin(5); } });`);
    expect(printed).toEqual(['outside', ...EACH_ORDER, 'outside', ...EACH_ORDER, 'outside']);
  });

  test.each([0, 1, 2, 3, 4, 5])('attached late, in callback %i, it is right at once', async (n) => {
    const printed = await child(`let seen = 0; each(() => seen++ >= ${n} && say());
      process.on('exit', say);`);
    expect(printed).toEqual([...EACH_ORDER.slice(n), 'outside']);
  });

  test('attached in beforeExit it is never main, and then right', async () => {
    const printed = await child(`process.once('beforeExit', () => { say(); each(say); });`);
    expect(printed).toEqual(['unknown', ...EACH_ORDER]);
  });

  test('work that Node does after a run that had nothing to do is outside', async () => {
    const printed = await child(`host.attach(); process.prependListener('beforeExit', say);`);
    expect(printed).toEqual(['outside']);
  });

  test('a cancelled write calls back in close', async () => {
    const printed = await child(`
      host.attach();
      const server = net.createServer((peer) => peer.pause().unref()).listen(0, '127.0.0.1', () => {
        const socket = net.connect(server.address().port, '127.0.0.1', () => {
          socket.write(Buffer.alloc(64e6), say);
          socket.destroy();
          server.close();
        });
      });`);
    expect(printed).toEqual(['close']);
  });

  test("a socket's end calls back in pending", async () => {
    const printed = await child(`
      host.attach();
      const server = net.createServer((peer) => peer.resume()).listen(0, '127.0.0.1', () => {
        const socket = net.connect(server.address().port, '127.0.0.1', () => socket.end(() => {
          say();
          server.close();
        }));
      });`);
    expect(printed).toEqual(['pending']);
  });

  test('a private loop does not disturb it', async () => {
    const printed = await child(`
      const loop = new Loop();
      const both = () => print([loop.where().phase, host.where().phase]);
      host.attach();
      setTimeout(async () => {
        loop.connect('/nonexistent', both);
        loop.run();
        loop.timer().start(both, 0);
        await loop.runAsync();
        each(say);
      });`);
    expect(printed).toEqual([['pending', 'timers'], ['timers', 'check'], ...EACH_ORDER]);
  });

  test('it is right in a worker', async () => {
    const printed = await child(`
      const { Worker, isMainThread } = require('node:worker_threads');
      if (isMainThread) new Worker(__filename);
      else { host.attach(); each(say); process.on('exit', say); }`);
    expect(printed).toEqual([...EACH_ORDER, 'outside']);
  });

  test('register attaches before the script, and detach can be undone', async () => {
    const printed = await inChild(
      `${EACH_PHASE} setImmediate(() => setImmediate(() => {
        const { host } = require(ROOT);
        print(host.where());
        host.detach();
        host.detach();
        setImmediate(() => each(() => print(host.where().phase)));
      }));`,
      { flags: ['--require', 'uvscope/register'] },
    );
    expect(printed).toEqual([{ phase: 'check', iteration: 2 }, ...EACH_ORDER]);
  });

  test('it is right under WebAssembly, and at the bottom of a deep stack', async () => {
    const printed = await child(`
      // A module whose export \`f\` calls its import \`m.f\`.
      const bytes = Buffer.from('0061736d01000000010401600000020701016d0166000003020100070501016600010a0601040010000b', 'hex');
      const { f } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { m: { f: say } }).exports;
      const deeper = (n) => (n === 0 ? f() : [n - 1].forEach(deeper));
      host.attach();
      each(() => deeper(1000));`);
    expect(printed).toEqual(EACH_ORDER);
  });

  describe('under a frame that has no frame pointer', () => {
    function opaque(body) {
      const addon = buildAddon('opaque');
      return child(`const under = require(${JSON.stringify(addon)}); host.attach(); ${body}`);
    }

    test('it is right or unknown', async () => {
      const printed = await opaque(`each(() => {
        const seen = new Set();
        const see = () => seen.add(host.where().phase);
        for (const value of [0, 1, 4096, 2 ** 46, -16]) under(see, value, false);
        under(see, 0, true);
        seen.delete('unknown');
        see();
        print([...seen]);
      });`);
      expect(printed).toEqual(EACH_ORDER.map((phase) => [phase]));
    });

    test('no address on or near the stack in that register does lasting harm', async () => {
      const printed = await opaque(`each(() => {
        for (let offset = -64; offset < 65536; offset += 4) under(() => host.where(), offset, true);
        say();
      });`);
      expect(printed).toEqual(EACH_ORDER);
    });
  });

  describe('inside a run that another addon nests', () => {
    function nested(body) {
      const addon = buildAddon('nested');
      return child(`const run = require(${JSON.stringify(addon)}); host.attach(); ${body}`);
    }

    test.each([
      ['main', '(go) => go()', 'outside'],
      ['poll', "(go) => fs.stat('.', go)", 'poll'],
      ['close', "(go) => failToConnect(() => {}).on('close', go)", 'close'],
    ])('from %s, it names the inner phase, and then the outer again', async (_, from, after) => {
      const printed = await nested(`(${from})(() => {
        let done = false;
        run.call(null, 2);
        setTimeout(() => { say(); fs.stat('.', () => { say(); setImmediate(() => { say(); done = true; }); }); }, 5);
        while (!done) run(1);
        say();
        (function deeper(n) { n === 0 ? say() : [n - 1].forEach(deeper); })(20);
      });`);
      expect(printed).toEqual(['timers', 'poll', 'check', after, after]);
    });

    test('before that run reaches a marker, it does not name the outer phase', async () => {
      const printed = await nested(`fs.stat('.', () => {
        const { Pipe, PipeConnectWrap } = process.binding('pipe_wrap');
        const pipe = new Pipe(0);
        pipe.connect(Object.assign(new PipeConnectWrap(), { oncomplete: say }), '/nonexistent');
        run(2);
        say();
        pipe.close();
      });`);
      expect(printed).toEqual(['unknown', 'poll']);
    });

    test('once still sleeps', async () => {
      const printed = await nested(`
        host.onPhase(() => {});
        fs.stat('.', () => {
          let runs = 0, done = false;
          setTimeout(() => { done = true; }, 50);
          for (; !done; runs++) run(1);
          print(runs);
        });`);
      expect(printed[0]).toBeLessThan(10);
    });
  });
});

test('with markers alone, what they cannot settle is unknown and the rest is right', async () => {
  const printed = await child(
    `print(host.precision); say();
    setTimeout(() => each(say), 20);
    process.on('beforeExit', say);`,
    { env: { UVSCOPE_PRECISION: 'markers' } },
  );
  expect(printed).toEqual([
    'markers',
    'main',
    expect.stringMatching(/^(timers|unknown)$/),
    'unknown',
    TIMERS_LAST ? 'close' : 'unknown',
    'unknown',
    'unknown',
    'check',
    'outside',
  ]);
});

test('with markers alone, a timer that poll slept for is in timers', async () => {
  const printed = await child(
    `host.attach(); let left = 20; const next = () => { say(); if (--left) setTimeout(next, 3); }; setTimeout(next, 3);`,
    { env: { UVSCOPE_PRECISION: 'markers' } },
  );
  expect(printed).toContain('timers');
  expect(printed.filter((phase) => phase !== 'timers' && phase !== 'unknown')).toEqual([]);
});
