// What uvscope and its agents say to each other, whatever the experiment.
import type { KeptAlive } from '../inside/alive';
import type { SeenEnding } from '../inside/ending';

/** How far an agent follows: nowhere, through launchers to the program, or into every descendant. */
export type Reach = 'none' | 'launchers' | 'all';

/** What an agent is told about the run that it is part of. */
export interface Run<Config = unknown> {
  experiment: string;
  config: Config;
  reach: Reach;
  /** The path of preload.js, which tells apart the runs of different installations. */
  preload: string;
  /** The channel's socket. It also serves as the run's name. */
  channel: string;
  /** A file beside the socket, for the `Unwatched` message of a Node that cannot connect. */
  notes: string;
  /** A folder beside it, with the `node` that `shimScript` writes. */
  shims: string;
  /** The `fileId` of the pipes from which uvscope reads the program's output, or `null`. */
  pipes: { stdout: number | null; stderr: number | null };
  /** The nearest Node above this one, and the `fileId` of its stdout. */
  parent?: { pid: number; stdout: number };
}

/** Every message has these. */
export interface Sender {
  experiment: string;
  pid: number;
  threadId: number;
}

/** The first message of each thread. Its script does not start until uvscope has answered. */
export interface Hello {
  type: 'hello';
  script: string;
  /** Whether the script is one that is known to be a launcher. */
  launcher: boolean;
  /** The Node that started this one and gave it its own stdout, as a launcher does. */
  handedOverBy: number | null;
  node: string;
  libuv: string;
  /** The zero of this process's times, on the clock of `process.hrtime`, in decimal. */
  epochNs: string;
  /** The origin of its `performance.now()`, counted from that. */
  originNs: number;
}

/** A Node that ran without the agent. */
export interface Unwatched {
  /** 0 if it was started by `execSync` or `execFileSync`, which do not tell. */
  pid: number;
  reason: string;
}

export type ControlMessage =
  | Hello
  | { type: 'unwatched'; unwatched: Unwatched }
  /** The thread is about to start a process. */
  | { type: 'spawning' }
  /** The process is holding a signal back, until it is told to carry on. */
  | { type: 'signal'; number: number; fatal: boolean }
  /** The thread's loop has reached poll since it was told to stop, and so can act on a signal. */
  | { type: 'turned'; keptAlive: KeptAlive[] | null }
  /** Its profiler is running. */
  | { type: 'started'; atNs: number }
  | { type: 'ending'; ending: SeenEnding };
