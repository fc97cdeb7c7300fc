// Looks among a program's descendants for Nodes that have no agent, so that no report is silent
// about one. It samples, and so can miss a Node that lives for less than its interval.
import { hasRun } from './environment';
import type { Run, Unwatched } from './messages';
import { descendants, describeNode } from './processes';
import type { Roster } from './roster';

const INTERVAL_MS = 25;
const MAX_SHARE = 0.02;
/** A Node that was given the agent has this long to say hello. */
const SILENCE_MS = 2000;

/** With these options Node runs no script of its own, and so no preload either. */
function runsNoScript([, ...args]: string[]): boolean {
  const options = args.slice(
    0,
    args.findIndex((arg) => !arg.startsWith('-')),
  );
  return options.some((option) =>
    /^(--(watch|watch-path|run|test|version|help|check)(=.*)?|-[vhc])$/.test(option),
  );
}

const STARTING = 'the run ended while it was starting';
const REPLACED =
  'NODE_OPTIONS, or the whole environment, was replaced. A shell script can keep them with NODE_OPTIONS="$NODE_OPTIONS ..."';

/**
 * Calls `look` again and again, until it returns false or the result of this is called. The interval
 * grows if need be, so that looking takes no more than `maxShare` of the time.
 */
export function keepLooking(intervalMs: number, maxShare: number, look: () => boolean): () => void {
  const again = (): void => {
    const before = process.cpuUsage();
    if (!look()) return;
    const { user, system } = process.cpuUsage(before);
    timer = setTimeout(again, Math.max(intervalMs, (user + system) / 1000 / maxShare));
  };
  let timer = setTimeout(again, intervalMs);
  return () => clearTimeout(timer);
}

/** Starts the census. The result ends it, and gives the Nodes that never said hello. */
export function takeCensus(keeperPid: number, run: Run, roster: Roster): () => Unwatched[] {
  const suspects = new Map<number, { sinceMs: number; reason: string | undefined }>();
  const look = (last: boolean): boolean => {
    const pids = new Set(descendants(keeperPid));
    for (const [pid, { reason }] of suspects) if (!reason && !pids.has(pid)) suspects.delete(pid);
    for (const pid of pids) {
      const node = roster.find({ pid, threadId: 0 }) ? undefined : describeNode(pid);
      if (!node || runsNoScript(node.argv)) continue;
      const sinceMs = suspects.get(pid)?.sinceMs ?? performance.now();
      const silent = performance.now() - sinceMs > SILENCE_MS;
      const late = silent ? 'the agent never answered' : last ? STARTING : undefined;
      suspects.set(pid, { sinceMs, reason: hasRun(node.env, run) ? late : REPLACED });
    }
    return true;
  };
  const stop = keepLooking(INTERVAL_MS, MAX_SHARE, () => look(false));
  return () => {
    stop();
    look(true);
    return [...suspects].flatMap(([pid, { reason }]) =>
      reason && !roster.find({ pid, threadId: 0 }) ? [{ pid, reason }] : [],
    );
  };
}
