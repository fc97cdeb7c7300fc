import { AliveLog } from '../child/alive';
import type { Chunk } from '../child/chunk';
import { findingsIn, type StoppableMessage } from '../child/findings';
import { packageOf } from '../child/launchers';
import { type Cast, mainThread, type Peer, type Roster, type Thread } from '../child/roster';
import type { SamplingConfig } from '../child/stoppable';
import type { ThreadId } from '../common/thread';
import type { KeptAlive } from '../inside/alive';
import { SourceMaps } from '../inside/source-maps';
import { blame } from '../inside/stalls/frames';
import { stacksOf } from '../inside/stalls/stacks';
import { isStall, type Stall, toStall } from '../inside/stalls/stalls';
import { loadingNs } from '../inside/stalls/startup';
import type { Spin, Work } from '../loop/findings';
import { type Position, unpack } from '../loop/phase';
import { Groups, type StallGroup } from './groups';
import { Longest } from './longest';
import { type LoopFigures, noFigures, type ProfiledThread, ThreadRecord } from './thread';

/** A stretch of work in one phase, or of sleep in poll. */
export interface Span extends Position {
  timeNs: number;
  durationNs: number;
  asleep: boolean;
}

/** `pid`, the loop's figures and `spans` are those of the first thread that is not a launcher's. */
export interface Collected extends LoopFigures, Cast<ProfiledThread> {
  /** The lowest that any thread had at any time. */
  precision: 'exact' | 'markers';
  /** `timeNs` plus this is on the clock of `process.hrtime` and of Node's trace events. */
  originNs: number;
  /** Longest first: the 100 longest, the longest of each group and each thread, and any that was stuck. */
  stalls: Stall[];
  /** Every stall is in one. Longest first. */
  groups: StallGroup[];
  /** Of every thread that is not a launcher's. */
  stallCount: number;
  /** If uvscope stopped the program, what would have kept it running; `null` if that could not be seen. */
  keptAlive: (KeptAlive & ThreadId)[] | null;
  /** With `timeline`, the 100,000 longest in order of time. */
  spans: Span[];
  droppedSpans: number;
}

const MAX_STALLS = 100;
const MAX_SPANS = 100_000;
/** How many launchers in a row are expected, of those that are not known to be such at once. */
const MAX_TIMELINES = 4;

/** Sums up the messages of a profile's threads as they come, in bounded memory. */
export class Collector {
  readonly #config: SamplingConfig;
  readonly #roster: Roster;
  readonly #maps = new SourceMaps();
  readonly #alive = new AliveLog();
  readonly #records = new WeakMap<Thread, ThreadRecord>();
  /** Times in these are on the run's clock. */
  readonly #longest = new Longest<Stall>(MAX_STALLS);
  readonly #groups = new Groups();
  /** The spans of each thread that may turn out to be the main one. */
  readonly #timelines = new Map<Thread, Longest<Span>>();
  #exact = true;

  constructor(config: SamplingConfig, roster: Roster) {
    this.#config = config;
    this.#roster = roster;
  }

  onHello(peer: Peer): void {
    const { thread } = peer;
    this.#records.set(thread, new ThreadRecord(peer));
    if (this.#config.shortestNs === null || thread.launcher || thread.threadId !== 0) return;
    // Only an installed command can turn out to be a launcher, and leave its place to a later thread.
    const earlier = [...this.#timelines.keys()];
    if (earlier.length < MAX_TIMELINES && earlier.every(({ script }) => packageOf(script))) {
      this.#timelines.set(thread, new Longest(MAX_SPANS));
    }
  }

  onMessage(message: StoppableMessage, peer: Peer): void {
    const record = this.#records.get(peer.thread) as ThreadRecord;
    this.#alive.onMessage(message, peer);
    for (const finding of findingsIn(message, this.#maps)) {
      if (finding.kind === 'spin') this.#addSpin(finding, record);
      else this.#addWork(finding, record);
    }
    if (message.type === 'started') record.startedNs = message.atNs;
    else if (message.type === 'chunk') this.#addChunk(message, record);
  }

  result(cast: Cast, stopped: boolean): Collected {
    const main = mainThread(cast.threads);
    const recordOf = (thread: Thread): ThreadRecord => this.#records.get(thread) as ThreadRecord;
    const originNs = main ? this.#roster.originOf(recordOf(main).peer) : 0;
    const rebase = <T extends { timeNs: number }>(item: T): T => ({
      ...item,
      timeNs: item.timeNs - originNs,
    });
    const program = cast.threads.filter(({ launcher }) => !launcher);
    const groups = this.#groups.list();
    const kept = new Set([
      ...this.#longest.items().filter((stall) => !this.#roster.find(stall)?.thread.launcher),
      ...groups.map(({ longest }) => longest),
      ...program.map(recordOf).flatMap(({ longest, stuck }) => [longest ?? [], stuck ?? []].flat()),
    ]);
    const stalls = [...kept].sort((a, b) => b.durationNs - a.durationNs);
    const indexes = new Map(stalls.map((stall, index) => [stall, index]));
    const timeline = main && this.#timelines.get(main);
    const spans = timeline?.items() ?? [];
    return {
      precision: this.#exact ? 'exact' : 'markers',
      originNs: this.#roster.toHrtime(originNs),
      ...(main ? recordOf(main).figuresFrom(originNs) : noFigures()),
      stalls: stalls.map(rebase),
      groups: groups.map((group) => ({ ...group, longest: indexes.get(group.longest) as number })),
      stallCount: groups.reduce((sum, { count }) => sum + count, 0),
      keptAlive: stopped ? this.#alive.list(cast.threads) : null,
      ...cast,
      threads: cast.threads.map((thread) => {
        const record = recordOf(thread);
        return { ...thread, ...record.figuresFrom(originNs), stallCount: record.stallCount };
      }),
      spans: spans.map(rebase).sort((a, b) => a.timeNs - b.timeNs),
      droppedSpans: (timeline?.count ?? 0) - spans.length,
    };
  }

  /** The threads that were in a long visit when uvscope stopped them, and never came out of it. */
  stuckThreads({ threads }: Cast): Thread[] {
    return threads.filter(
      (thread) =>
        !thread.launcher && this.#records.get(thread)?.wasCutShort && !this.#alive.turned(thread),
    );
  }

  #addChunk(chunk: Chunk, record: ThreadRecord): void {
    const { thread, offsetNs } = record.peer;
    record.addChunk(chunk);
    this.#exact &&= chunk.exact;
    const timeline = this.#timelines.get(thread);
    for (const { position, fromNs, lengthNs, asleep } of chunk.spans) {
      timeline?.add({
        ...unpack(position),
        timeNs: fromNs + offsetNs,
        durationNs: lengthNs,
        asleep,
      });
    }
  }

  #addWork(work: Work, record: ThreadRecord): void {
    const { thread, offsetNs, handedOverNs = Infinity } = record.peer;
    if (loadingNs(work, thread.script) > 0) record.loadedNs = work.fromNs + work.lengthNs;
    record.wasCutShort ||= work.stuck;
    if (!isStall(work, this.#config.stallNs, thread.script)) return;
    const stall = toStall(work, thread, offsetNs, this.#maps);
    record.addStall(stall);
    this.#longest.add(stall);
    this.#groups.add(stall, thread);
    // It is still at work after starting another Node, so that was not all it was for.
    if (stall.timeNs > handedOverNs) thread.launcher = false;
  }

  #addSpin(spin: Spin, record: ThreadRecord): void {
    const { fromNs, lengthNs, iterations, nodes } = spin;
    const timeNs = fromNs + record.peer.offsetNs;
    record.spinning = {
      timeNs,
      durationNs: lengthNs,
      iterations,
      ...blame(stacksOf(spin), nodes, this.#maps),
    };
  }
}
