import { ROOT } from '../../common/root';
import { checkFunction, checkMs } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import { type Cancellable, dispose } from '../dispose';
import type { Verb } from '../handles/handle';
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

/** Marks the `exit` listener. The copies that share this addon need only one between them. */
const CANCELS_WORK = Symbol.for(`uvscope.cancelsWork ${ROOT}`);
let cancelsAtExit = false;

/** `process.exit()` waits for every job in the pool. */
function cancelAtExit(): void {
  cancelsAtExit = true;
  if (process.listeners('exit').some((listener) => CANCELS_WORK in listener)) return;
  process.prependListener('exit', Object.assign(native.cancelAllWork, { [CANCELS_WORK]: true }));
}

export function work(core: Core, durationMs: number, callback: WorkCallback): Cancellable {
  checkMs('durationMs', durationMs);
  checkFunction('callback', callback);
  if (!cancelsAtExit) cancelAtExit();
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
