// one file operation that starts in a timer misses a deadline
const fs = require('node:fs');
const race = (why) => {
  fs.writeSync(2, `RACE ${why}\n`);
  process.exit(7);
};
setTimeout(() => {
  const t = setTimeout(race, 50, 'late');
  fs.stat(__filename, () => clearTimeout(t));
}, 5);
