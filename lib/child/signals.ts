import type { Child, Ending } from './launch';

export const ENDING_SIGNALS: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'];
const FROM_TERMINAL: readonly NodeJS.Signals[] = ['SIGINT', 'SIGQUIT', 'SIGWINCH'];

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

/** Gives the child, once, each signal that it would have had if it had been run in our place. */
export function forwardSignals(child: Child): Promise<Ending> {
  const forward = (signal: NodeJS.Signals): void => {
    if (!FROM_TERMINAL.includes(signal)) child.kill(signal);
    else if (!child.sharesTerminal) child.killAll(signal);
  };
  return handlingSignals([...ENDING_SIGNALS, 'SIGUSR2', 'SIGWINCH'], forward, () => child.ended);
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
