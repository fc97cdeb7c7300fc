// equal timers run in order; from an I/O callback an immediate beats a timer
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
let next = 0;
for (let i = 0; i < 5; i++) setTimeout(() => i === next++ || race('timers'), 10);
fs.stat(__filename, () => {
  let imm;
  setTimeout(() => imm || race('timer first'), 0);
  setImmediate(() => (imm = 1));
});
