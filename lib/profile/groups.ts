import type { Thread } from '../child/roster';
import type { ThreadId } from '../common/thread';
import type { Site } from '../inside/source-maps';
import type { Stall } from '../inside/stalls/stalls';

/** All the stalls of one function of the user's own, in any phase and any thread. */
export interface StallGroup {
  /** `null` if no code of the user's was running. Such stalls are grouped by package, or else by cause. */
  site: Site | null;
  count: number;
  totalNs: number;
  /** Its longest stall, as an index into `stalls`. */
  longest: number;
  /** The threads that it stalled, the worst first. */
  threads: ThreadId[];
}

interface Tally {
  count: number;
  totalNs: number;
  longest: Stall;
}

export type Group = Omit<StallGroup, 'longest'> & Tally;

/** Stalls with the same key are of one group. */
function groupKeyOf({ site, frames: [hottest], cause }: Stall): string {
  return JSON.stringify(site ?? hottest?.package ?? [cause]);
}

const byLongest = (a: Tally, b: Tally): number => b.longest.durationNs - a.longest.durationNs;

/** Counts every stall, and keeps only the longest of each group in each thread. */
export class Groups {
  readonly #groups = new Map<string, Map<Thread, Tally>>();

  add(stall: Stall, thread: Thread): void {
    const key = groupKeyOf(stall);
    const threads = this.#groups.get(key) ?? new Map<Thread, Tally>();
    const tally = threads.get(thread) ?? { count: 0, totalNs: 0, longest: stall };
    tally.count++;
    tally.totalNs += stall.durationNs;
    if (stall.durationNs > tally.longest.durationNs) tally.longest = stall;
    this.#groups.set(key, threads.set(thread, tally));
  }

  /** Longest first. A thread may have turned out to be a launcher since its stalls were added. */
  list(): Group[] {
    const groups = [...this.#groups.values()].flatMap((threads): Group[] => {
      const tallies = [...threads].flatMap(([{ launcher }, tally]) => (launcher ? [] : tally));
      const longest = tallies.sort(byLongest)[0]?.longest;
      if (longest === undefined) return [];
      return [
        {
          site: longest.site,
          count: tallies.reduce((sum, { count }) => sum + count, 0),
          totalNs: tallies.reduce((sum, { totalNs }) => sum + totalNs, 0),
          longest,
          threads: tallies.map(({ longest: { pid, threadId } }) => ({ pid, threadId })),
        },
      ];
    });
    return groups.sort(byLongest);
  }
}
