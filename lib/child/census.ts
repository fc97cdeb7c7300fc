// Looks among a program's descendants for Nodes that have no agent, so that no report is silent
// about one. It samples, and so can miss a Node that lives for less than its interval.
import { hasRun } from './environment';
import type { Run, Unwatched } from './messages';
import { descendants, describeNode } from './processes';
import type { Roster } from './roster';

const INTERVAL_MS = 25;
const MAX_SHARE = 0.02;
/** While every process is a watched Node, only an addon can start another unannounced. */
const CALM_INTERVAL_MS = 500;
/** How long a process that has been announced may take to appear. */
const ANNOUNCED_MS = 2000;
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

export class Census {
  readonly #keeperPid: number;
  readonly #run: Run;
  readonly #roster: Roster;
  readonly #suspects = new Map<number, { sinceMs: number; reason: string | undefined }>();
  readonly #stop: () => void;
  /** Until then it looks at every interval. */
  #alertUntilMs = 0;
  #nextMs = 0;

  constructor(keeperPid: number, run: Run, roster: Roster) {
    [this.#keeperPid, this.#run, this.#roster] = [keeperPid, run, roster];
    this.#stop = keepLooking(INTERVAL_MS, MAX_SHARE, () => {
      const nowMs = performance.now();
      if (nowMs < this.#alertUntilMs || nowMs >= this.#nextMs) this.#look(false);
      return true;
    });
  }

  /** Says that a watched Node is about to start a process. */
  expectProcess(): void {
    this.#alertUntilMs = performance.now() + ANNOUNCED_MS;
  }

  /** Gives the Nodes that never said hello. */
  end(): Unwatched[] {
    this.stop();
    this.#look(true);
    return [...this.#suspects].flatMap(([pid, { reason }]) =>
      reason && !this.#isWatched(pid) ? [{ pid, reason }] : [],
    );
  }

  stop(): void {
    this.#stop();
  }

  #isWatched(pid: number): boolean {
    return this.#roster.find({ pid, threadId: 0 }) !== undefined;
  }

  #look(last: boolean): void {
    const suspects = this.#suspects;
    const others = new Set(descendants(this.#keeperPid).filter((pid) => !this.#isWatched(pid)));
    this.#nextMs = others.size > 0 ? 0 : performance.now() + CALM_INTERVAL_MS;
    for (const [pid, { reason }] of suspects) if (!reason && !others.has(pid)) suspects.delete(pid);
    for (const pid of others) {
      const node = describeNode(pid);
      if (!node || runsNoScript(node.argv)) continue;
      const sinceMs = suspects.get(pid)?.sinceMs ?? performance.now();
      const silent = performance.now() - sinceMs > SILENCE_MS;
      const late = silent ? 'the agent never answered' : last ? STARTING : undefined;
      suspects.set(pid, { sinceMs, reason: hasRun(node.env, this.#run) ? late : REPLACED });
    }
  }
}
