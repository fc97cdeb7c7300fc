// A 25 ms timer is assumed to fire before a child that takes 80 ms has exited.
const seen = [];
require('node:child_process')
  .spawn('sleep', ['0.08'], { stdio: 'ignore' })
  .on('exit', () => seen.length === 0 && console.log('BUG'));
setTimeout(() => seen.push('timer'), 25);
