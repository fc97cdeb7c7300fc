import type { Site } from '../inside/sites';
import type { ExitStatus } from './keeper';
import type { Child } from './launch';

/** How the first Node that is not a launcher ended, or the command if there was none. */
export interface Ending {
  reason: 'drained' | 'exit' | 'exception' | 'unsettled await' | 'signal' | 'stopped' | 'killed';
  /** The line of the `process.exit()` or of the exception. */
  site: Site | null;
  /** For an exception, its first line. */
  error?: string;
}

/** Node's status for a loop that drained while the main module was still awaiting. */
const UNSETTLED = 13;
/** Node's status for an exception in the handler of another. */
const HANDLER_FAILED = 7;

/** `byUs` is what uvscope did to that Node while it was running, if anything. */
export function endingOf(
  { roster, group }: Child,
  { exitCode, signal }: ExitStatus,
  byUs: 'stopped' | 'killed' | undefined,
): Ending {
  if (byUs) return { reason: byUs, site: null };
  const { main } = roster;
  const { exitCode: seenCode, ...seen } = main?.ending ?? { reason: undefined, site: null };
  // Only the first process's own status is known. A shell or a launcher usually passes it on.
  const isFirst = main === undefined || main.thread.launcher || main.thread.pid === group.pid;
  const exited = seen.reason && seenCode !== undefined && !(isFirst && signal);
  if (exited && seen.reason === 'drained' && exitCode === UNSETTLED && seenCode !== UNSETTLED) {
    return { reason: 'unsettled await', site: null };
  }
  if (seen.reason && (exited || exitCode === HANDLER_FAILED)) return seen as Ending;
  // A Node that has gone without a word was ended by a signal, unless its own status says otherwise.
  const signalled = isFirst ? signal !== null : main.connection.closed;
  return { reason: signalled ? 'signal' : 'exit', site: null };
}
