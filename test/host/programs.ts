/** Source for `each(see, done)`, which calls `see(phase, note)` once from every kind of callback. */
export const EACH_PHASE = `
const net = require('node:net');
const failToConnect = (then) => net.connect('/nonexistent/socket').on('error', then);
function each(see, done = () => {}) {
  setTimeout(() => {
    see('timers');
    failToConnect(() => see('pending', 'before poll')).on('close', () => {
      see('close');
      fs.stat('.', () => {
        see('poll');
        failToConnect(() => {
          see('pending', 'after poll');
          setImmediate(() => { see('check'); done(); });
        });
      });
    });
  }, 1);
}
`;

export const EACH_ORDER = ['timers', 'pending', 'close', 'poll', 'pending', 'check'];
