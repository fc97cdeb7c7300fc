// One callback in each phase of Node's own loop. Try: npx uvscope trace --html trace.html examples/phases.js
const { stat } = require('node:fs');
const { connect } = require('node:net');

console.log('the script');
setTimeout(() => {
  console.log('a timer');
  process.nextTick(() => console.log('its tick'));
  connect('/no/such/socket')
    .on('error', () => console.log('a failed connection'))
    .on('close', () => {
      console.log('its close event');
      stat(__filename, () => {
        console.log('a file callback');
        setImmediate(() => console.log('an immediate'));
      });
    });
}, 5);
