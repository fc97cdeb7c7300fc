// The same as jobs.ts, from a callback.
setImmediate(() => require('./jobs'));
