// The same, for a read of several steps that begins in a timer.
setTimeout(() => {
  const deadline = setTimeout(() => console.log('BUG'), 80);
  require('node:fs').readFile(__filename, () => clearTimeout(deadline));
}, 5);
