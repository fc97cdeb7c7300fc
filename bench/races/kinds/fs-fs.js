// two file operations finish in the other order
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
let config;
fs.stat(__filename, () => (config = 1));
fs.readFile(__filename, () => config || race('read before stat'));
