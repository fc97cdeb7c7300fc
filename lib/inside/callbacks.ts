// Tells the callbacks of the loop and the tick queue from all else that async_hooks reports.
import { createHook, executionAsyncResource } from 'node:async_hooks';
import { nowNs } from '../loop/clock';
import { inPromiseJob } from '../loop/engine';
import { host } from '../loop/host';
import { isCallback, type Known, originOf, trackOrigins } from './origins';

export interface Running {
  origin: Known;
  resource: object;
  /** Packed. */
  position: number;
  /** On the addon's clock. */
  timeNs: number;
  /** How many runs of the loop that other addons have nested it is inside. */
  nestedRuns: number;
}

export interface CallbackHooks {
  before(callback: Running): void;
  /** Ends the latest callback that has begun and not ended. */
  after?(): void;
  afterPromiseJob?(): void;
  /** A socket that a server accepts is reported just after the `before` of the server's callback. */
  made?(origin: Known, resource: object): void;
}

/** Calls the hooks until the result is called. The probe must stay attached for that long. */
export function watchCallbacks(hooks: CallbackHooks): () => void {
  /** There are several only in a nested run. */
  const open: { asyncId: number; nestedRuns: number }[] = [];
  let accepted: [Known, object] | undefined;
  const stopTracking = trackOrigins((origin, resource, isAccepted) => {
    if (isAccepted) accepted = [origin, resource];
    else hooks.made?.(origin, resource);
  });
  const begin = (asyncId: number): void => {
    const resource = executionAsyncResource();
    if (!isCallback(resource)) return;
    const position = host.position();
    const nestedRuns = host.nestedRuns();
    // Node also calls back from inside other JavaScript, as its HTTP parser does.
    const outerRuns = open.at(-1)?.nestedRuns ?? (inPromiseJob() ? 0 : -1);
    if (nestedRuns <= outerRuns) return;
    open.push({ asyncId, nestedRuns });
    hooks.before({ origin: originOf(resource), resource, position, timeNs: nowNs(), nestedRuns });
  };
  const hook = createHook({
    before(asyncId: number): void {
      begin(asyncId);
      if (accepted) hooks.made?.(...accepted);
      accepted = undefined;
    },
    after(asyncId: number): void {
      if (open.at(-1)?.asyncId === asyncId) {
        open.pop();
        hooks.after?.();
      } else if (open.length === 0) {
        hooks.afterPromiseJob?.();
      }
    },
  }).enable();
  return () => {
    hook.disable();
    stopTracking();
  };
}
