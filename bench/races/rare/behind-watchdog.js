// A race of 40 ms, in a program that gives up altogether after 300 ms.
const fs = require('node:fs');

const watchdog = setTimeout(() => process.exit(1), 300);
const deadline = setTimeout(() => console.log('BUG'), 40);
fs.readFile(__filename, () => {
  clearTimeout(deadline);
  clearTimeout(watchdog);
});
