// A promised read in an ES module is assumed to beat its timeout.
import { readFile } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';

const timeout = setTimeout(120, 'BUG', { ref: false });
if ((await Promise.race([readFile(new URL(import.meta.url)), timeout])) === 'BUG')
  console.log('BUG');
