import { join } from 'node:path';
import { threadId, Worker } from 'node:worker_threads';
import type { ThreadId } from '../../common/thread';
import { originNs } from '../../loop/clock';
import type { InlineMap, Work } from '../../loop/findings';
import { asOwnWork } from '../../loop/own-work';
import { SourceMaps } from '../source-maps';
import { NO_FUNCTION } from './stacks';
import { type Stall, toStall, urlsIn } from './stalls';

/** What namer-thread.ts is sent. It answers with the stall. */
export interface Naming {
  work: Work;
  thread: ThreadId;
  offsetNs: number;
  inlineMaps: InlineMap[];
}

/** Source maps of this size take a millisecond or two to read. */
const QUICK_BYTES = 30_000;

/** Naming this at the start compiles the code, which would otherwise add 3 ms to the first stall. */
const REHEARSAL: Work = {
  ...{
    kind: 'work',
    position: 0,
    fromNs: 0,
    lengthNs: 1,
    starting: false,
    stuck: false,
    collectingAlone: 0,
  },
  nodes: [{ ...NO_FUNCTION, url: __filename, script: 1, samples: 1 }],
  notes: {
    ...{ pausedNs: 0, collectorSteps: 0, places: [], maps: [], contexts: [] },
    jobs: {
      ...{ readings: 2, inPromiseJobs: 0, inNativeCalls: 0, countsPromiseJobs: true },
      ...{ longestCallbackNs: 0, longestPromiseJobNs: 0, longestDrainNs: 0 },
    },
  },
};

/**
 * Turns work into stalls, in order. Reading a bundle's source map would be a long stall itself, so
 * that is left to a worker, which keeps nothing alive and ends when it has been idle for a while.
 */
export class Namer {
  readonly #maps = new SourceMaps();
  readonly #thread: ThreadId = { pid: process.pid, threadId };
  readonly #offsetNs = -originNs();
  /** Those that the worker has yet to answer. */
  readonly #waiting: [Naming, (stall: Stall) => void][] = [];
  #worker: Worker | undefined;

  constructor() {
    this.#maps.bytesToLoad(__filename);
    this.#nameHere(REHEARSAL);
  }

  learn(maps: readonly InlineMap[]): void {
    this.#maps.learn(maps);
  }

  name(work: Work, onNamed: (stall: Stall) => void): void {
    const urls = urlsIn(work);
    const bytes = urls.reduce((sum, url) => sum + this.#maps.bytesToLoad(url), 0);
    if (bytes <= QUICK_BYTES && this.#waiting.length === 0) {
      onNamed(this.#nameHere(work));
      return;
    }
    const inlineMaps = urls.flatMap((url) => this.#maps.inMemory(url) ?? []);
    const notes = work.notes && { notes: { ...work.notes, contexts: [], maps: [] } };
    const naming = {
      work: { ...work, ...notes },
      thread: this.#thread,
      offsetNs: this.#offsetNs,
      inlineMaps,
    };
    this.#waiting.push([naming, onNamed]);
    try {
      this.#worker ??= this.#startWorker();
      this.#worker.postMessage(naming);
    } catch {
      this.finish(); // the permission model forbids workers
    }
  }

  /** Names here and now whatever is waiting. */
  finish(): void {
    this.#endWorker();
    while (this.#waiting.length > 0) this.#answer((work) => this.#nameHere(work));
  }

  /** Forgets whatever is waiting. */
  close(): void {
    this.#endWorker();
    this.#waiting.length = 0;
  }

  #answer(name: (work: Work) => Stall): void {
    const [naming, onNamed] = this.#waiting.shift() ?? [];
    if (naming) onNamed?.(name(naming.work));
  }

  #nameHere(work: Work): Stall {
    return toStall(work, this.#thread, this.#offsetNs, this.#maps);
  }

  #startWorker(): Worker {
    // It must not run the program's preloads, one of which may be what is watching for stalls.
    const options = { env: {}, execArgv: [], stdout: true, stderr: true, name: 'uvscope' };
    const worker = new Worker(join(__dirname, 'namer-thread.js'), options);
    const whileCurrent = (action: () => void): unknown =>
      this.#worker === worker && asOwnWork(action);
    worker.on('message', (stall: Stall) => whileCurrent(() => this.#answer(() => stall)));
    worker.on('error', () => {}).on('exit', () => whileCurrent(() => this.finish()));
    worker.unref();
    return worker;
  }

  #endWorker(): void {
    this.#worker?.postMessage(null);
    this.#worker = undefined;
  }
}
