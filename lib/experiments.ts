// The commands as functions, and `explore`. Each is loaded at its first call, so that a server which
// wants only `host` does not pay for them.
import type { bench as Bench } from './bench/bench';
import type { profile as Profile } from './profile/profile';
import type { explore as Explore } from './race/explore';
import type { race as Race } from './race/race';
import type { sweep as Sweep } from './sweep/sweep';
import type { trace as Trace } from './trace/trace';
import type { verify as Verify } from './verify/verify';
import type { why as Why } from './why/why';

/** Measures what each phase costs on this machine. */
export const bench: typeof Bench = (...args) => require('./bench/bench').bench(...args);
/** Runs a function many times, making one of its events late in each, and rejects if that fails it. */
export const explore: typeof Explore = (...args) => require('./race/explore').explore(...args);
/** Runs an unmodified program, and says where its loops' time went and what stalled them. */
export const profile: typeof Profile = (...args) => require('./profile/profile').profile(...args);
/** Runs a program many times, and counts its outcomes. */
export const race: typeof Race = (...args) => require('./race/race').race(...args);
/** Measures how the race of a timer and an immediate depends on the time before the loop starts. */
export const sweep: typeof Sweep = (...args) => require('./sweep/sweep').sweep(...args);
/** Runs an unmodified program, and says in which phase each line was printed. */
export const trace: typeof Trace = (...args) => require('./trace/trace').trace(...args);
/** Tests familiar claims about the loop. */
export const verify: typeof Verify = (...args) => require('./verify/verify').verify(...args);
/** Runs an unmodified program until it ends or is stopped, and says what was keeping it alive. */
export const why: typeof Why = (...args) => require('./why/why').why(...args);
