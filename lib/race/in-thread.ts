// Runs a function once in this thread, with only what it starts being steered.
import { AsyncLocalStorage } from 'node:async_hooks';
import type { Plan } from '../inside/holds/events';
import { nowMs } from '../inside/holds/sources';
import { Steering } from '../inside/holds/steering';
import { realProcess } from '../inside/resources';
import { Holds } from '../loop/holds';
import { host } from '../loop/host';
import { Log } from './search/run';

export interface Ran {
  log: Log;
  durationMs: number;
  failure: { error: unknown; hung: boolean } | undefined;
}

const current = new AsyncLocalStorage<object>();

export function isInTrial(): boolean {
  return current.getStore() !== undefined;
}

/** An exception in one of the function's callbacks is its failure. The result gives them back. */
function captureExceptions(onError: (error: unknown) => void): () => void {
  try {
    realProcess.setUncaughtExceptionCaptureCallback(onError);
    return () => realProcess.setUncaughtExceptionCaptureCallback(null);
  } catch {
    return () => {}; // a domain or a runner has them
  }
}

/** Uses none of Node's timers, which the test may have faked. */
export class Trials {
  readonly #test: () => unknown;
  readonly #folder: string;
  readonly #alarm = new Holds();

  constructor(test: () => unknown, folder: string) {
    this.#test = test;
    this.#folder = folder;
  }

  /** It has hung if it has not settled after `limitMs`. */
  async run(plan: Plan, limitMs: number): Promise<Ran> {
    await this.#beforeTimers();
    const [test, log, fromMs] = [this.#test, new Log(), nowMs()];
    // A socket that a server accepts does not carry the server's context.
    const accepts = (_: unknown, follows: boolean): boolean =>
      (current.getStore() ?? (follows && log)) === log;
    const steering = new Steering(plan, {
      folder: this.#folder,
      report: (report) => log.add(report),
      accepts,
    });
    const stops = [(): void => steering.stop()];
    const failure = await new Promise<Ran['failure']>((settle) => {
      const fail = (error: unknown): void => settle({ error, hung: false });
      const checkTime = (): void => {
        if (nowMs() < fromMs + limitMs) return;
        settle({
          error: new Error(`The function had not finished after ${Math.round(limitMs)} ms`),
          hung: true,
        });
      };
      stops.push(captureExceptions(fail));
      if (limitMs !== Infinity) stops.push(host.watch().listen(['close'], checkTime));
      this.#alarm.wakeIn(limitMs + 2, true);
      current.run(log, async () => test()).then(() => settle(undefined), fail);
      steering.beforeTimers();
    });
    for (const stop of stops) stop();
    return { log, failure, durationMs: nowMs() - fromMs };
  }

  close(): void {
    this.#alarm.close();
    current.disable();
  }

  /** Every trial begins at one place, from which timers and immediates race as they do in a script. */
  #beforeTimers(): Promise<void> {
    this.#alarm.wakeIn(0, true);
    const watchers = host.watch();
    return new Promise((resolve) => {
      const stops = [
        watchers.listen(['poll'], () => this.#alarm.wakeIn(0, true), false),
        watchers.listen(['close'], () => {
          for (const stop of stops) stop();
          resolve();
        }),
      ];
    });
  }
}
