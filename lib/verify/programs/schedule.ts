// Usage: TIMERS IMMEDIATES [aligned|slow]. Schedules that many of each, and prints their order.
// `aligned` starts just after the clock ticks, and `slow` takes 2 ms more to end.
import { writeSync } from 'node:fs';

const [timers, immediates, timing] = process.argv.slice(2);
let order = '';
process.on('exit', () => writeSync(1, order));

function spinUntil(ns: bigint): void {
  while (process.hrtime.bigint() < ns);
}

const MS = 1_000_000n;
if (timing === 'aligned') {
  clearTimeout(setTimeout(() => {}, 1000));
  clearImmediate(setImmediate(() => {}));
  spinUntil((process.hrtime.bigint() / MS + 1n) * MS);
}
const note = (letter: string): void => {
  order += letter;
};
for (let i = 0; i < Number(timers); i++) setTimeout(note, 0, 'T');
for (let i = 0; i < Number(immediates); i++) setImmediate(note, 'I');
if (timing === 'slow') spinUntil(process.hrtime.bigint() + 2n * MS);
