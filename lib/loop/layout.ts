// Everything that C++ and TypeScript must number or lay out alike. scripts/layout writes
// native/layout.h from this file, and a test fails if that header is out of date.

export const PHASE_NAMES = [
  'timers',
  'pending',
  'idle',
  'prepare',
  'poll',
  'check',
  'close',
] as const;

function numbered<Name extends string>(...names: Name[]): Readonly<Record<Name, number>> {
  return Object.fromEntries(names.map((name, index) => [name, index])) as Record<Name, number>;
}

export const ENUMS = {
  Phase: numbered(...PHASE_NAMES, 'main', 'outside', 'unknown'),
  Verb: numbered('timerInit', 'timerStart', 'timerStop', 'close', 'closeQuietly'),
  SinkKind: numbered('recorder', 'monitor', 'hostMonitor'),
  /** What a private loop tells its dispatcher. Handles and requests are numbered from `firstId`. */
  Dispatch: numbered('phaseEntered', 'runEnded', 'stillAsleep', 'firstId'),
  /** `finish` and `start` are of a pool job. */
  HoldKind: numbered('finish', 'start', 'read', 'connect', 'exit', 'message', 'signal'),
  /** What is to be held cannot be found, is held and has yet to happen, or would have been called. */
  HoldState: numbered('absent', 'set', 'arrived'),
  /** What uvscope tells a program's keeper. */
  KeeperOrder: numbered('killAll', 'leaveRunning'),
  /** What uvscope tells an agent. */
  AgentOrder: numbered('carryOn', 'stop'),
} as const;

export const CONSTANTS = {
  /** A position is packed into one number, as `iteration * PlacesPerIteration + place`. */
  PlacesPerIteration: 16,
  /**
   * A recorded entry is a 32-bit word, since fresh memory is much of what recording costs. Its lowest
   * bits are a tag, which has the phase and says whether an iteration opens. The rest are the
   * nanoseconds since the entry before. If those do not fit, their higher bits come first, in a word
   * with the tag of a long step.
   */
  RecordedTagBits: 4,
  RecordedLongStep: 7,
  RecordedOpensIteration: 8,
  /** A histogram has 2 ** BucketBits buckets for each power of two, for 44 of those. */
  BucketBits: 5,
  Buckets: 44 * 2 ** 5,
} as const;

/** A structure of doubles. `at` gives each field's first cell. */
export interface Struct<Field extends string = string> {
  lengths: Record<Field, number>;
  at: Record<Field, number>;
  cells: number;
}

/** Takes each field's length in cells. */
function struct<Field extends string>(lengths: Record<Field, number>): Struct<Field> {
  const at = { ...lengths };
  let cells = 0;
  for (const field in lengths) {
    at[field] = cells;
    cells += lengths[field];
  }
  return { lengths, at, cells };
}

export const STRUCTS = {
  /**
   * A monitor has a histogram for each phase, and then one each for poll's sleep, the turns and the
   * pool's waits. The head is followed by all their totals, and then by all their buckets. All of it
   * but `iterations` is as of the last refresh.
   */
  MonitorHead: struct({ iterations: 1, openPosition: 1, openNs: 1, poolWaitingNs: 1 }),
  /** `empties` counts the durations of 0, which are in no bucket. */
  HistogramTotals: struct({ totalNs: 1, maxNs: 1, empties: 1 }),
  /** It is followed by a cell's room for each entry. `iteration` and `timeNs` are of its start. */
  RecordingHead: struct({ seen: 1, iteration: 1, timeNs: 1 }),
  /**
   * It is followed by `count` orders for loop number `loop`. `running` is the innermost that is, and
   * `subject` is what its dispatcher is being called about.
   */
  OrdersHead: struct({ count: 1, loop: 1, running: 1, subject: 1 }),
  Order: struct({ verb: 1, id: 1, timeoutMs: 1, repeatMs: 1 }),
  /** A count that this libuv does not keep is -1. */
  Metrics: struct({ idleTimeNs: 1, loopCount: 1, events: 1 }),
  PipeEnds: struct({ reading: 1, writing: 1 }),
  Stdio: struct({ input: 1, output: 1, errors: 1 }),
  /** `descriptor` is a socket to the keeper. */
  Launched: struct({ pid: 1, keeperPid: 1, descriptor: 1 }),
  /** What a keeper writes when its program has ended. `signal` is 0 if it exited. */
  ExitStatus: struct({ exitCode: 1, signal: 1 }),
} as const;

/** Reads the one-cell fields of a structure that begins at the first of `cells`. */
export function readStruct<Field extends string>(
  { at }: Struct<Field>,
  cells: Float64Array,
): Record<Field, number> {
  const values = { ...at };
  for (const field in at) values[field] = cells[at[field]] as number;
  return values;
}

export function writeStruct<Field extends string>(
  { at, cells }: Struct<Field>,
  values: Record<Field, number>,
): Float64Array {
  const written = new Float64Array(cells);
  for (const field in at) written[at[field]] = values[field];
  return written;
}
