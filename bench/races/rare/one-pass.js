// What the first timer defers is assumed to run before the second timer.
const state = {};
setTimeout(() => setImmediate(() => Object.assign(state, { ready: true })), 10);
setTimeout(() => state.ready || console.log('BUG'), 50);
