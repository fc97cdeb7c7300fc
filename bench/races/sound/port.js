// one port's messages keep their order
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
const { Worker } = require('node:worker_threads');
let next = 0;
new Worker("for (let i = 0; i < 5; i++) require('worker_threads').parentPort.postMessage(i)", {
  eval: true,
})
  .on('message', (i) => i === next++ || race('order'))
  .on('exit', () => next === 5 || race('exit first'));
