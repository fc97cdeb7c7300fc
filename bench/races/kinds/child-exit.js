// a child's 'exit' comes before its stdout 'data'
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
let out = '';
const c = require('node:child_process').spawn('/bin/echo', ['hi']);
c.stdout.on('data', (d) => (out += d));
c.on('exit', () => out || race('no output yet'));
