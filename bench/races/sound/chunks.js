// stream chunks keep their order, and data comes before end
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
const parts = [];
let ended;
fs.createReadStream(__filename, { highWaterMark: 128 })
  .on('data', (d) => {
    if (ended) race('data after end');
    parts.push(d);
  })
  .on('end', () => {
    ended = true;
    if (!Buffer.concat(parts).equals(fs.readFileSync(__filename))) race('chunks');
  });
