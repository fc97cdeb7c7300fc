import { checkFunction, checkMs } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import { type Cancellable, dispose } from '../dispose';
import type { Verb } from '../handles/handle';
import { SharedListener } from '../shared-listener';
import { request } from './request';

const native = addon as unknown as {
  work: Verb<[durationMs: number], number>;
  cancelWork: Verb;
  cancelAllWork(): void;
};

export interface WorkTimes {
  /** From the call of `work()` until a thread took it up. */
  waitedNs: number;
  /** How long it had that thread. */
  ranNs: number;
}

export type WorkCallback = (error: NodeJS.ErrnoException | null, times: WorkTimes) => void;

/** `process.exit()` waits for every job in the pool. */
const cancelAtExit = new SharedListener('exit', native.cancelAllWork);

export function work(core: Core, durationMs: number, callback: WorkCallback): Cancellable {
  checkMs('durationMs', durationMs);
  checkFunction('callback', callback);
  cancelAtExit.add();
  let open = true;
  const id = request<[number, number]>(core, {
    syscall: 'uv_queue_work',
    start: (loop, each) => native.work(loop, each, durationMs),
    done(error, waitedNs = 0, ranNs = 0): void {
      open = false;
      callback(error, { waitedNs, ranNs });
    },
  });
  const cancel = (): void => {
    if (open && !core.closed) native.cancelWork(core.id, id);
  };
  return { cancel, [dispose]: cancel };
}
