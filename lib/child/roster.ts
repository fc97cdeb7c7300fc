// Who took part in a run.
import type { ThreadId } from '../common/thread';
import type { SeenEnding } from '../inside/ending';
import { epochNs, nowNs } from '../loop/clock';
import type { Connection } from './channel';
import { packageOf } from './launchers';
import type { Hello, Sender, Unwatched } from './messages';

export interface Thread extends ThreadId {
  /** The path of its script, or a word in brackets such as `[eval]`. */
  script: string;
  /** Whether it only started the program, as npm does. */
  launcher: boolean;
}

/** What the result of every watched run says of who took part. */
export interface Cast<Each extends Thread = Thread> {
  /** Whether workers and child Nodes were followed. */
  children: boolean;
  /** In the order of their starting. The list is empty if no Node was watched. */
  threads: Each[];
  /** The Nodes that ran without the agent. */
  unwatched: Unwatched[];
  /** How many came after the first 10,000 of each list. Those threads were watched all the same. */
  unlisted: { threads: number; unwatched: number };
}

/** A watched thread. */
export interface Peer {
  thread: Thread;
  hello: Hello;
  connection: Connection;
  /** What its times lack of the run's clock, which is that of the first thread. */
  offsetNs: number;
  /** On the run's clock: when it first handed over to another Node, if that made it a launcher. */
  handedOverNs?: number;
  /** The last that it said of how its process was ending. */
  ending?: SeenEnding;
}

const MAX_LISTED = 10_000;

export function keyOf({ pid, threadId }: ThreadId): string {
  return `${pid}:${threadId}`;
}

/** The first thread that is not a launcher's, or the first of all if there is no other. */
export function mainThread<Each extends Thread>(threads: readonly Each[]): Each | undefined {
  return threads.find(({ launcher }) => !launcher) ?? threads[0];
}

export class Roster {
  readonly threads: Thread[] = [];
  /** The threads that are connected now. */
  readonly connected: Set<Peer> = new Set();
  /** Those that are listed or connected, by `keyOf`. */
  readonly #peers = new Map<string, Peer>();
  readonly #unwatched = new Map<number, Unwatched>();
  readonly #unlisted = { threads: 0, unwatched: 0 };
  #epochNs: bigint | undefined;

  /** The thread that a result's top-level figures describe. */
  get main(): Peer | undefined {
    const thread = mainThread(this.threads);
    return thread && this.find(thread);
  }

  find(id: ThreadId): Peer | undefined {
    return this.#peers.get(keyOf(id));
  }

  /** The origin of a thread's `performance.now()`, on the run's clock. */
  originOf({ hello, offsetNs }: Peer): number {
    return hello.originNs + offsetNs;
  }

  /** A time of the run's clock on that of `process.hrtime`. */
  toHrtime(timeNs: number): number {
    return Number(this.#epochNs ?? 0) + timeNs;
  }

  /** The present, on the run's clock. */
  nowNs(): number {
    return this.#epochNs === undefined ? 0 : Number(epochNs() - this.#epochNs) + nowNs();
  }

  add(hello: Hello & Sender, connection: Connection): Peer {
    const { pid, threadId, script, launcher } = hello;
    this.#epochNs ??= BigInt(hello.epochNs);
    const offsetNs = Number(BigInt(hello.epochNs) - this.#epochNs);
    const peer = { thread: { pid, threadId, script, launcher }, hello, connection, offsetNs };
    if (this.threads.length < MAX_LISTED) this.threads.push(peer.thread);
    else this.#unlisted.threads++;
    this.#peers.set(keyOf(hello), peer);
    this.connected.add(peer);
    this.#noteHandOver(peer);
    return peer;
  }

  disconnect(peer: Peer): void {
    this.connected.delete(peer);
    // Its last output may still be on its way, so an unlisted thread is forgotten only later.
    if (this.#peers.size < 2 * MAX_LISTED) return;
    const listed = new Set(this.threads);
    for (const [key, each] of [...this.#peers].slice(0, 1.5 * MAX_LISTED)) {
      if (!listed.has(each.thread) && !this.connected.has(each)) this.#peers.delete(key);
    }
  }

  /** Of two reasons for one process, the first stands. */
  addUnwatched(unwatched: Unwatched): void {
    if (this.#unwatched.has(unwatched.pid)) return;
    if (this.#unwatched.size < MAX_LISTED) this.#unwatched.set(unwatched.pid, unwatched);
    else this.#unlisted.unwatched++;
  }

  cast(children: boolean): Cast {
    const unwatched = [...this.#unwatched.values()];
    return { children, threads: this.threads, unwatched, unlisted: this.#unlisted };
  }

  /** An installed command that hands its stdout to a Node of some other package is a launcher. */
  #noteHandOver(child: Peer): void {
    const pid = child.hello.handedOverBy;
    const parent = pid === null ? undefined : this.find({ pid, threadId: 0 });
    if (!parent || parent.thread.launcher || parent.handedOverNs !== undefined) return;
    const from = packageOf(parent.thread.script);
    if (from === undefined || from === packageOf(child.thread.script)) return;
    parent.thread.launcher = true;
    parent.handedOverNs = this.originOf(child);
  }
}
