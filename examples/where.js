// Asks Node's own loop where it is.
const { stat } = require('node:fs');
const { host } = require('uvscope');

const say = (name) => () => console.log(name.padEnd(12), host.where());

say('script')();
setTimeout(say('timeout'), 5);
setImmediate(say('immediate'));
stat(__filename, say('stat'));
process.on('exit', say('exit'));
