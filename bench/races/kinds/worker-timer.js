// a worker's reply against a timer
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
const { Worker } = require('node:worker_threads');
const w = new Worker(
  "const p = require('worker_threads').parentPort; p.on('message', (m) => p.postMessage(m)); p.postMessage('up')",
  { eval: true },
);
w.on('message', (m) => {
  if (m !== 'up') process.exit(0);
  w.postMessage('ping');
  setTimeout(race, 50, 'late reply');
});
