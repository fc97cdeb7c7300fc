import { expect, test } from 'vitest';
import { inChild, PRELUDE, run, script } from '../support/child';
import { MAJOR } from '../support/programs';

// Jest's --detectOpenHandles, and other finders of leaks, would lay one at the user's line.
test.each(['attach()', 'monitor()', 'record()', 'onPhase(() => {})', 'onStall(() => {})'])(
  "host.%s makes nothing that the program's async hooks see",
  async (call) => {
    const [made] = await inChild(`const made = [];
    const hook = require('node:async_hooks').createHook({ init: (_, type) => made.push(type) }).enable();
    require(ROOT).host.${call};
    setImmediate(() => { hook.disable(); print(made); });`);
    // Node 18 makes a promise for each built-in module that is loaded.
    expect(made.filter((type) => type !== 'PROMISE')).toEqual(['Immediate']);
  },
);

/** The states of V8's caches for the fields of a tick, after a full collection that finds none queued. */
async function tickCachesAfter(setup) {
  const source = `${setup};
    const ticks = (left) => new Promise((done) =>
      process.nextTick(function again() { --left ? process.nextTick(again) : setImmediate(done); }));
    (async () => { await ticks(100); gc(); await ticks(10); %DebugPrint(process.nextTick); })();`;
  const { stdout } = await run(['--allow-natives-syntax', '--expose-gc', script(PRELUDE + source)]);
  return new Set(stdout.match(/(?<=InLiteral )\w+/g));
}

test.runIf(MAJOR <= 20)('a full collection does not make nextTick slow', async () => {
  expect(await tickCachesAfter('')).toContain('MEGAMORPHIC');
  expect(await tickCachesAfter('require(ROOT)')).toEqual(new Set(['MONOMORPHIC']));
});
