import { createRequire } from 'node:module';
import { describe, expect, onTestFinished } from 'vitest';

/** The built package, as users load it. */
export const uvscope = createRequire(import.meta.url)('uvscope');

const minor = Number(process.versions.uv.split('.')[1]);
/** Expectations may depend on the version of libuv, though the product must not. */
export const TIMERS_LAST = minor >= 45;
export const TIMERS_COLLECTED = minor >= 48;

export const MISSING = '/nonexistent/uvscope.sock';

export function spin(ms) {
  for (const end = performance.now() + ms; performance.now() < end; );
}

/** A loop for this test. At the end, whatever is open on it must close and leave it dead. */
export function newLoop() {
  const loop = new uvscope.Loop();
  onTestFinished(() => {
    try {
      for (const handle of loop.handles()) handle.close();
      for (let i = 0; i < 3 && loop.alive; i++) loop.run();
      expect({ handles: loop.handles(), alive: loop.alive }).toEqual({ handles: [], alive: false });
    } finally {
      loop.close();
    }
  });
  return loop;
}

/** Declares the same tests twice, with the probe off and with everything on. */
export function watchedAndNot(name, declare) {
  describe(`${name}, unwatched`, () => declare(newLoop));
  describe(`${name}, watched`, () => declare(() => watch(newLoop())));
}

export function watch(loop) {
  loop.onPhase(() => {});
  loop.record({ capacity: 16 });
  loop.monitor();
  return loop;
}

/** `log.at(name)` makes a callback that adds its name to `log.seen`. */
export function newLog(describeNow = (name) => name) {
  const seen = [];
  return { seen, at: (name) => () => void seen.push(describeNow(name)) };
}

export function throwsCode(action, code, message = /./) {
  expect(action).toThrow(
    expect.objectContaining({ code, message: expect.stringMatching(message) }),
  );
}

/** Whether the stack reader is on for this system. */
export const EXACT = process.platform === 'linux' && ['x64', 'arm64'].includes(process.arch);
