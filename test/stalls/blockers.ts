/**
 * Programs that block the loop in a function called `culprit`, whatever the machine's speed: the
 * source, the cause, the line of it that is at work if that must be seen, and what it calls.
 */
export const BLOCKERS = {
  'a regex': [
    `function culprit() {
      for (const end = Date.now() + 300; Date.now() < end; ) /^(a+)+b/.test('a'.repeat(22));
    }`,
    'one callback',
  ],
  'JSON.parse': [
    `const text = '[' + ' '.repeat(2e8) + '1]'; JSON.parse(text);
    function culprit() {
      JSON.parse(text);
    }`,
    'one callback',
    3,
  ],
  pbkdf2Sync: [
    `const { pbkdf2Sync } = require('node:crypto');
    function culprit() {
      pbkdf2Sync('password', 'salt', 2e6, 32, 'sha256');
    }`,
    'one callback',
    3,
    'pbkdf2Sync',
  ],
  execSync: [
    `const { execSync } = require('node:child_process');
    function culprit() {
      execSync('sleep 0.4');
    }`,
    'one callback',
    3,
    'execSync',
  ],
  'a promise job': [
    'async function culprit() { await 0; for (const end = Date.now() + 400; Date.now() < end; ); }',
    'one promise job',
  ],
  'a chain of promise jobs': [
    `async function culprit() {
      for (let i = 0; i < 2000; i++) { await 0; for (const end = performance.now() + 0.2; performance.now() < end; ); }
    }`,
    'promise jobs',
  ],
  'promise jobs that were all queued at once': [
    `function culprit(job) {
      if (job) for (const end = performance.now() + 0.2; performance.now() < end; );
      else for (let i = 0; i < 2000; i++) Promise.resolve(true).then(culprit);
    }`,
    'promise jobs',
  ],
  'a tick chain': [
    `function culprit(left = 2000) {
      for (const end = performance.now() + 0.2; performance.now() < end; );
      if (left) process.nextTick(culprit, left - 1);
    }`,
    'ticks',
  ],
  'many small callbacks': [
    `function culprit(small) {
      if (small) for (const end = performance.now() + 0.2; performance.now() < end; );
      else for (let i = 0; i < 2000; i++) setImmediate(culprit, true);
    }`,
    'many callbacks',
  ],
  'many small async callbacks': [
    `async function culprit(small) {
      if (!small) for (let i = 0; i < 400; i++) setImmediate(culprit, true);
      await 0;
      for (const end = performance.now() + 1; performance.now() < end; );
    }`,
    'many callbacks',
  ],
  'many messages to one port': [
    `const { port1, port2 } = new MessageChannel();
    function culprit(left) {
      if (left === undefined) { port1.on('message', culprit); for (let i = 900; i--; ) port2.postMessage(i); }
      for (const end = performance.now() + 0.4; performance.now() < end; );
      if (left === 0) port1.close();
    }`,
    'many callbacks',
  ],
  'garbage collection': [
    `require('node:v8').setFlagsFromString('--expose-gc'); const gc = require('node:vm').runInNewContext('gc');
    const heap = Array.from({ length: 1e6 }, (_, i) => ({ i }));
    function culprit() { for (const end = Date.now() + 400; Date.now() < end; ) gc(); return heap; }`,
    'garbage collection',
  ],
};

/** The longest stall in a function. A loaded machine may add others. */
export const stallIn = (stalls, name) =>
  stalls.filter(({ site }) => site?.name === name).sort((a, b) => b.durationNs - a.durationNs)[0];

/** Source for a loop that takes that long. */
export const busy = (ms) => `for (const end = Date.now() + ${ms}; Date.now() < end; );`;
