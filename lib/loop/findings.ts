// What native/stalls writes. Times are on the addon's clock, and lines and columns count from 1.

export interface Stretch {
  fromNs: number;
  lengthNs: number;
}

/** A function, as called by one chain of others. */
export interface StackNode {
  /** An index into the nodes, or -1. A caller comes before those that it called. */
  caller: number;
  name: string;
  /** A path or a URL. It is empty for what has no source, such as a built-in function. */
  url: string;
  /** V8's number for its script, or 0. */
  script: number;
  /** Where it is declared. */
  line: number;
  column: number;
  /** Whether it is a native function of Node's or of an addon. */
  callback: boolean;
  /** How many of V8's samples found it running, and how many found the collector running for it.
   * One that was taken at the calm pace counts as several. */
  samples: number;
  collecting: number;
  /** How many prompt interrupts found it running. */
  interrupts: number;
  /** How many of `samples` were on each line, at least. It may have lines of inlined functions. */
  lineTicks: { line: number; ticks: number }[];
}

export interface CallTree {
  nodes: StackNode[];
  /** The collector's samples, if no JavaScript was seen around them. */
  collectingAlone: number;
}

/** Where interrupts found a function. A late one was held up by a native call. */
export interface SeenPlace {
  url: string;
  script: number;
  line: number;
  column: number;
  name: string;
  /** The function that it had called, unless it was the one running. */
  callee?: string;
  prompt: number;
  late: number;
}

export interface JobTimes {
  /** How often the watchdog looked, and how often it found each of the next two. */
  readings: number;
  inPromiseJobs: number;
  inNativeCalls: number;
  /** Of one callback or tick, of one promise job, and of promise jobs with nothing between them. */
  longestCallbackNs: number;
  longestPromiseJobNs: number;
  longestDrainNs: number;
  /** False if this V8 does not show where one promise job ends. */
  countsPromiseJobs: boolean;
}

/** The source map of a script that was compiled in memory, as a `data:` URL. */
export interface InlineMap {
  url: string;
  reference: string;
}

export interface Notes {
  jobs: JobTimes;
  /** The collector's pauses are timed. Its incremental steps are counted in samples. */
  pausedNs: number;
  collectorSteps: number;
  places: SeenPlace[];
  /** Each is given once. */
  maps: InlineMap[];
  /** For how long each async context was seen. `StallWatch` adds the contexts themselves. */
  contexts: { ns: number; context?: unknown }[];
}

/** A long stretch of work in one phase. */
export interface Work extends Stretch, CallTree {
  kind: 'work';
  position: number;
  /** Whether the program was still starting up. */
  starting: boolean;
  /** Whether it was still going on when the watch was ended from outside. */
  stuck: boolean;
  /** It has none where V8 cannot be asked. */
  notes?: Notes;
}

/** The longest spell of spinning so far. One that goes on is found again every second. */
export interface Spin extends Stretch, CallTree {
  kind: 'spin';
  iterations: number;
  ended: boolean;
  notes?: Pick<Notes, 'maps'>;
}

export type Finding = Work | Spin;
