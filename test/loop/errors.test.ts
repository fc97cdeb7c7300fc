import { once } from 'node:events';
import { expect, test } from 'vitest';
import { inChild } from '../support/child';
import { MISSING, newLog, newLoop, throwsCode } from '../support/library';

const noop = () => {};
const thrower = (value) => () => {
  throw value;
};

test.each([
  [(l) => l.run('forever'), 'INVALID_ARG_VALUE', /mode to be one of 'default'.*'forever'/],
  [(l) => l.timer().start(null, 1), 'INVALID_ARG_TYPE', /callback to be a function.*null/],
  [(l) => l.timer().start(noop), 'INVALID_ARG_TYPE', /timeoutMs.*undefined/],
  [(l) => l.timer().start(noop, -1), 'OUT_OF_RANGE', /timeoutMs.*0 or more.*-1/],
  [(l) => l.timer().start(noop, 1, Number.NaN), 'OUT_OF_RANGE', /repeatMs.*NaN/],
  [(l) => l.setTimeout(noop, '5'), 'INVALID_ARG_TYPE', /ms.*'5'/],
  [(l) => l.setImmediate(), 'INVALID_ARG_TYPE', /callback/],
  [(l) => l.idle().start(1), 'INVALID_ARG_TYPE', /callback.*1/],
  [(l) => l.async(), 'INVALID_ARG_TYPE', /callback/],
  [(l) => l.check().close('later'), 'INVALID_ARG_TYPE', /callback.*'later'/],
  [(l) => l.readFile(3, noop), 'INVALID_ARG_TYPE', /path to be a string.*3/],
  [(l) => l.connect('a\0b', noop), 'INVALID_ARG_VALUE', /null byte/],
  [(l) => l.onPhase('io', noop), 'INVALID_ARG_VALUE', /phase.*'timers'.*'io'/],
  [(l) => l.onPhase('poll'), 'INVALID_ARG_TYPE', /listener/],
  [(l) => l.record(null), 'INVALID_ARG_TYPE', /options.*null/],
  [(l) => l.record({ capacity: 1e12 }), 'OUT_OF_RANGE', /capacity.*10000000.*1000000000000/],
])('%s says what was expected and received', (misuse, code, message) => {
  const loop = newLoop();
  throwsCode(() => misuse(loop), `ERR_UVSCOPE_${code}`);
  expect(() => misuse(loop)).toThrow(message);
  expect(loop.alive).toBe(false);
});

test.each([new Error('boom'), undefined, 0])('a thrown %s comes out after the pass', (value) => {
  const loop = newLoop();
  const log = newLog();
  loop.setImmediate(thrower(value));
  loop.setImmediate(() => loop.setImmediate(log.at('next pass')));
  loop.timer().close(log.at('same pass'));
  let caught = 'nothing';
  try {
    loop.run();
  } catch (error) {
    caught = error;
  }
  expect(caught).toBe(value);
  expect(log.seen).toEqual(['same pass']);
  loop.run();
  expect(log.seen).toEqual(['same pass', 'next pass']);
});

test('a second exception in one pass becomes a warning', async () => {
  const loop = newLoop();
  const second = new Error('second');
  loop.setImmediate(thrower(new Error('first')));
  loop.setImmediate(thrower(second));
  const printers = process.listeners('warning');
  process.removeAllListeners('warning');
  expect(() => loop.run()).toThrow('first');
  const [warning] = await once(process, 'warning');
  for (const printer of printers) process.on('warning', printer);
  expect(warning.cause).toBe(second);
});

test('closing a loop calls the callbacks that it owes', () => {
  const loop = newLoop();
  const seen = [];
  loop.timer().start(() => seen.push('timer'), 0);
  loop.timer().close(() => seen.push('closed'));
  loop.readFile(MISSING, (error) => seen.push(error.code));
  loop.connect(MISSING, (error) => seen.push(error.code));
  loop.close();
  expect(seen).toEqual(['closed', 'ECANCELED', 'ECANCELED']);
});

test('everything is disposable', () => {
  const dispose = Symbol.dispose ?? Symbol.for('nodejs.dispose');
  const loop = newLoop();
  const log = newLog();
  const recording = loop.record();
  const idle = loop.idle().start(log.at('idle'));
  const things = [recording, idle, loop.onPhase(log.at('entry')), loop.setTimeout(log.at('timer'))];
  for (const thing of things) thing[dispose]();
  loop.run();
  loop[dispose]();
  expect([log.seen, recording.stop().entries, idle.closing]).toEqual([[], [], true]);
  throwsCode(() => loop.run(), 'ERR_UVSCOPE_LOOP_CLOSED');
});

test.each([
  "process.versions.bun = '1'",
  "process.versions.deno = '2'",
  "Object.defineProperty(process, 'platform', { value: 'win32' })",
])('the addon is not loaded after %s', async (disguise) => {
  const printed = await inChild(`${disguise};
    try { require(ROOT); } catch (error) { print(error.code); }
    print(Object.keys(require.cache).filter((path) => path.endsWith('.node')));`);
  expect(printed).toEqual(['ERR_UVSCOPE_UNSUPPORTED', []]);
});
