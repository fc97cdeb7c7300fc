import type { ThreadId } from '../common/thread';
import { describeAlive, type KeptAlive } from '../inside/alive';
import type { StoppableMessage } from './findings';
import type { Peer, Thread } from './roster';

/** Collects what each thread said was keeping it alive when it was stopped. */
export class AliveLog {
  readonly #lists = new WeakMap<Thread, KeptAlive[]>();
  readonly #turned = new WeakSet<Thread>();

  onMessage(message: StoppableMessage, { thread }: Peer): void {
    if (message.type === 'chunk' && message.alive)
      this.#lists.set(thread, describeAlive(message.alive));
    if (message.type !== 'turned') return;
    this.#turned.add(thread);
    if (message.keptAlive) this.#lists.set(thread, message.keptAlive);
  }

  /** Whether the thread's loop came round after the stop. If not, its list has no origins. */
  turned(thread: Thread): boolean {
    return this.#turned.has(thread);
  }

  /** For all that are not launchers, or `null` if none of them could be asked. */
  list(threads: readonly Thread[]): (KeptAlive & ThreadId)[] | null {
    const asked = threads.filter((thread) => !thread.launcher && this.#lists.has(thread));
    if (asked.length === 0) return null;
    return asked.flatMap((thread) => {
      const { pid, threadId } = thread;
      return (this.#lists.get(thread) ?? []).map((each) => ({ ...each, pid, threadId }));
    });
  }
}
