import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MISSING, uvscope, watch } from '../support/library';
import { newFifo } from './descriptors';

const TYPES = [
  'timer',
  'timer',
  'idle',
  'idle',
  'prepare',
  'prepare',
  'check',
  'check',
  'async',
  'poll',
  'signal',
];
/** Its default effect is none, so it can be sent while no handle is active. */
const SIGNAL = 'SIGURG';
const STARTS = {
  async: (handle) => handle.send(),
  poll: (handle, callback) => handle.start(['writable'], callback),
  signal: (handle, callback) => handle.start(SIGNAL, callback),
};
const jobs = { started: 0, done: 0 };
const ACTIONS = {
  // Timers are due at once or never, so that the order does not depend on the clock.
  start: ({ handle, callback }) =>
    STARTS[handle.type] ? STARTS[handle.type](handle, callback) : handle.start(callback, 0),
  startLate: ({ handle, callback }) => handle.type === 'timer' && handle.start(callback, 1e9),
  stop: ({ handle }) => handle.stop?.(),
  close: ({ handle, callback }) => handle.close(callback),
  ref: ({ handle }) => handle.ref(),
  unref: ({ handle }) => handle.unref(),
  immediate: ({ loop, callback }) => loop.setImmediate(callback),
  connect: ({ loop, callback }) => loop.connect(MISSING, callback),
  raise: () => process.kill(process.pid, SIGNAL),
  timeout: ({ loop, callback, index }) =>
    index % 2 ? loop.setTimeout(callback, 1e9).cancel() : loop.setTimeout(callback, 1e9),
  work: ({ loop, callback }) => loop.work(1e9, callback),
  // When these end is up to the pool's threads, so the order of a run that has them varies.
  shortWork: ({ loop, callback, index }) => {
    const job = loop.work(index % 3, () => [jobs.done++, callback()]);
    jobs.started++;
    if (index % 2) job.cancel();
  },
  stopLoop: ({ loop }) => loop.stop(),
  closeLoop: ({ loop, index }) => index === 0 && loop.close(),
  run: ({ run, index }) => run(['default', 'once', 'nowait'][index % 3]),
  throw: () => {
    throw Object.assign(new Error('thrown'), { code: 'thrown' });
  },
};

const names = [...Object.keys(ACTIONS), 'start', 'start', 'start', 'run', 'run'];
const stepsOf = (some) =>
  fc.array(fc.tuple(fc.constantFrom(...some), fc.nat(TYPES.length - 1)), {
    maxLength: 60,
    size: 'max',
  });
const steps = stepsOf(names.filter((name) => name !== 'shortWork'));

/** Does `outer` from outside the loop, and one step of `inner` from each callback. */
function play(loop, fd, outer, inner) {
  const log = [];
  const queue = [...inner];
  const callbackFor = (name) => () => {
    log.push([name, loop.where()]);
    if (queue.length > 0) perform(queue.shift());
  };
  const handles = TYPES.map((type) => loop[type](type === 'poll' ? fd : callbackFor(type)));
  // Ends every run after three passes, and keeps poll from sleeping.
  let passes = 0;
  const governor = loop.idle().unref();
  governor.start(() => ++passes % 3 === 0 && loop.stop());
  const run = (mode) => log.push(loop.run(mode));
  let thrown = false;
  function perform([name, index]) {
    try {
      const callback = callbackFor(`${name} ${index}`);
      ACTIONS[name]({ loop, run, index, handle: handles[index], callback });
    } catch (error) {
      expect(error.code).toMatch(/^(ERR_UVSCOPE_|thrown)/);
      log.push(error.code);
      // One exception for each outer step, since a second would only be a warning.
      if (name === 'throw' && !thrown) {
        thrown = true;
        throw error;
      }
    }
  }
  for (const action of [...outer, ['closeLoop', 0]]) {
    thrown = action[0] === 'throw';
    perform(action);
  }
  return log;
}

test('random programs never crash, and run the same watched and unwatched', () => {
  const fd = newFifo();
  let callbacks = 0;
  const property = fc.property(steps, steps, (outer, inner) => {
    const unwatched = play(new uvscope.Loop(), fd, outer, inner);
    expect(play(watch(new uvscope.Loop()), fd, outer, inner)).toEqual(unwatched);
    callbacks += unwatched.filter(Array.isArray).length;
  });
  fc.assert(property, { seed: 1045, numRuns: 400 });
  expect(callbacks).toBeGreaterThan(2000);
});

test('with work that ends or is cancelled too, every job is called back once', () => {
  const fd = newFifo();
  const all = stepsOf(names.filter((name) => name !== 'throw'));
  const property = fc.property(all, all, (outer, inner) => {
    play(new uvscope.Loop(), fd, outer, inner);
    expect(jobs.done).toBe(jobs.started);
  });
  fc.assert(property, { seed: 1046, numRuns: 200 });
  expect(jobs.started).toBeGreaterThan(100);
});
