// Which comes first? Try: npx uvscope race --explain examples/race.js
setTimeout(() => console.log('timeout'), 0);
setImmediate(() => console.log('immediate'));
