// The same as jobs.ts, from the body of an ES module.
import './jobs.js';
