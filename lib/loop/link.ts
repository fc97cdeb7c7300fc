import { isMainThread } from 'node:worker_threads';
import { checkStatus } from '../common/errors';
import { toJson } from '../common/json';
import { addon } from './addon';
import type { StallWatch } from './stall-watch';

export interface ProfilerOptions {
  /** Spans are sent from this length, which may be `Infinity`. */
  shortestNs: number;
  /** Called from poll once uvscope has ordered a stop, if the loop gets there. */
  onStopped(): void;
}

/** Collects an agent's garbage before the script starts, for the reason in native/host/quiet_start.h. */
export function startQuietly(): void {
  // A worker's port and an IPC channel are on the loop already, and must not be read yet.
  if (isMainThread && !process.send) addon.startQuietly();
}

/** An agent's end of the channel to uvscope. It lasts as long as the thread, and wakes no loop. */
export class Link {
  readonly #id: number;

  /** The members of `sender` are added to every message. */
  constructor(socketPath: string, sender: object) {
    this.#id = checkStatus(addon.openAgent(socketPath, toJson(sender).slice(1, -1)), 'connect');
  }

  /** Blocks until it is written, so it survives a crash or a script that never yields. */
  send<Message extends { type: string }>(message: Message): void {
    addon.send(this.#id, toJson(message));
  }

  /** Blocks until uvscope answers. Returns false if it has gone. */
  awaitAnswer(): boolean {
    return addon.awaitAnswer(this.#id);
  }

  /** Starts the native profiler of native/profile, which sends its own messages over this link. */
  profile(watch: StallWatch, { shortestNs, onStopped }: ProfilerOptions): void {
    process.on('exit', () => {
      watch.finish();
      addon.endProfile(this.#id);
    });
    if (isMainThread) {
      // Node's own listeners to these come first, and replace the handler of a signal.
      const rewrap = (event: string | symbol): unknown =>
        typeof event === 'string' && event.startsWith('SIG') && addon.rewrapSignals();
      process.on('newListener', rewrap).on('removeListener', rewrap);
    }
    addon.profile(this.#id, watch.id, shortestNs, isMainThread, onStopped);
  }

  /** Keeps that much of the visit which has just given a finding out of the profile's phases. */
  leaveOutStartup(ns: number): void {
    addon.leaveOutStartup(this.#id, ns);
  }
}
