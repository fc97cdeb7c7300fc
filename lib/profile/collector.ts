import { AliveLog } from '../child/alive';
import { packageOf } from '../child/launchers';
import type { ControlMessage } from '../child/messages';
import { type Cast, mainThread, type Peer, type Roster, type Thread } from '../child/roster';
import type { SamplingConfig } from '../child/stoppable';
import type { ThreadId } from '../common/thread';
import type { KeptAlive } from '../inside/alive';
import { SourceMaps } from '../inside/source-maps';
import type { Chunk } from '../inside/stalls/chunk';
import { findStalls, type Stall, splitSpans } from '../inside/stalls/stalls';
import { type Position, unpack } from '../loop/phase';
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
  /** Longest first: the 100 longest, each thread's own longest, and any that was stuck. */
  stalls: Stall[];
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
  readonly #worstOfThread = new WeakMap<Thread, Stall>();
  readonly #stuck = new WeakMap<Thread, Stall>();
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

  onMessage(message: Chunk | ControlMessage, peer: Peer): void {
    const record = this.#records.get(peer.thread) as ThreadRecord;
    this.#alive.onMessage(message, peer);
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
    const launchers = cast.threads.filter(({ launcher }) => launcher);
    const stalls = new Set([
      ...this.#longest.items().filter((stall) => !this.#roster.find(stall)?.thread.launcher),
      ...program.flatMap((thread) =>
        [this.#worstOfThread, this.#stuck].flatMap((map) => map.get(thread) ?? []),
      ),
    ]);
    const timeline = main && this.#timelines.get(main);
    const spans = timeline?.items() ?? [];
    return {
      precision: this.#exact ? 'exact' : 'markers',
      originNs: this.#roster.toHrtime(originNs),
      ...(main ? recordOf(main).figuresFrom(originNs) : noFigures()),
      stalls: [...stalls].map(rebase).sort((a, b) => b.durationNs - a.durationNs),
      stallCount: launchers.reduce(
        (left, each) => left - recordOf(each).stallCount,
        this.#longest.count,
      ),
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

  #addChunk(chunk: Chunk, record: ThreadRecord): void {
    const { peer, startedNs } = record;
    const { thread, offsetNs } = peer;
    record.add(chunk);
    this.#exact &&= chunk.exact;
    const spans = splitSpans(chunk);
    const timeline = this.#timelines.get(thread);
    for (const { position, fromNs, lengthNs, asleep } of timeline ? spans : []) {
      const span = { ...unpack(position), timeNs: fromNs + offsetNs, durationNs: lengthNs, asleep };
      if (lengthNs > 0) timeline?.add(span);
    }

    const search = { stallNs: this.#config.stallNs, thread, offsetNs, startedNs, maps: this.#maps };
    for (const stall of findStalls(chunk, spans, search)) {
      record.stallCount++;
      this.#longest.add(stall);
      if (stall.stuck) this.#stuck.set(thread, stall);
      if (stall.durationNs > (this.#worstOfThread.get(thread)?.durationNs ?? 0)) {
        this.#worstOfThread.set(thread, stall);
      }
      // It is still at work after starting another Node, so that was not all it was for.
      if (stall.timeNs > (peer.handedOverNs ?? Infinity)) thread.launcher = false;
    }
  }
}
