import type { ExitStatus } from './keeper';
import type { Child } from './launch';
import { signalProcess } from './processes';
import type { Peer } from './roster';

export const ENDING_SIGNALS: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];
/** A terminal sends these to every process of its job. */
export const FROM_TERMINAL: readonly NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGWINCH'];

/** Calls `handler` in place of each signal's default action, until `work` settles. */
export async function handlingSignals<T>(
  signals: readonly NodeJS.Signals[],
  handler: (signal: NodeJS.Signals) => void,
  work: () => Promise<T>,
): Promise<T> {
  for (const signal of signals) process.on(signal, handler);
  try {
    return await work();
  } finally {
    for (const signal of signals) process.off(signal, handler);
  }
}

/** The signals that are meant for the program, and that neither start nor hasten its ending. */
export const PASSING_SIGNALS: readonly NodeJS.Signals[] = ['SIGUSR1', 'SIGUSR2', 'SIGWINCH'];

/** Gives the program, once, a signal that it would have had if it had been run in our place. */
export function passOn({ group }: Child, signal: NodeJS.Signals): void {
  if (!FROM_TERMINAL.includes(signal)) group.signalFirst(signal);
  else if (!group.sharesTerminal) signalProcess(-group.pid, signal);
}

/** Lets the program have our signals until it ends, and stays for any shutdown that one starts. */
export function forwardSignals(child: Child): Promise<ExitStatus> {
  const { group, roster } = child;
  const watchedAs = (pid: number): Peer | undefined => roster.find({ pid, threadId: 0 });
  const forward = (signal: NodeJS.Signals): void => {
    const ending = ENDING_SIGNALS.includes(signal);
    if (ending && group.exited) {
      // Only what it left behind is keeping us.
      group.waitFor([]);
      for (const name of ['stdout', 'stderr'] as const) child.closeOutput(name);
    } else if (!ending || watchedAs(group.pid)?.thread.launcher === false) {
      passOn(child, signal);
    } else {
      // The first process is a shell or a launcher, which may end and leave the program running.
      group.waitFor(group.members().filter(watchedAs));
      if (!(group.sharesTerminal && FROM_TERMINAL.includes(signal)))
        void group.signalMembers(signal);
    }
  };
  return handlingSignals([...ENDING_SIGNALS, ...PASSING_SIGNALS], forward, () => child.ended);
}

/** Calls `onAbort` if `signal` aborts before `work` settles. */
export async function whileAbortable<T>(
  signal: AbortSignal | undefined,
  onAbort: () => void,
  work: Promise<T>,
): Promise<T> {
  if (signal?.aborted) onAbort();
  signal?.addEventListener('abort', onAbort);
  try {
    return await work;
  } finally {
    signal?.removeEventListener('abort', onAbort);
  }
}
