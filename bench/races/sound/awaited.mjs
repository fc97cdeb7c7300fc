// It waits for everything, under a generous watchdog.
import { readFile } from 'node:fs/promises';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';

const watchdog = setTimeout(() => console.log('gave up'), 5000);
const results = await Promise.all([readFile(new URL(import.meta.url)), sleep(10), setImmediate()]);
console.log(results.length);
clearTimeout(watchdog);
