import type { AsyncLocalStorage } from 'node:async_hooks';
import { argumentError } from '../../common/errors';
import { checkFunction, checkOptions, checkRange } from '../../common/validate';
import { canReadContexts, storeIn } from '../../loop/engine';
import type { Finding, Work } from '../../loop/findings';
import { type HostLoop, throwUncaught } from '../../loop/host';
import { StallWatch } from '../../loop/stall-watch';
import type { Subscription } from '../../loop/watchers';
import { Namer } from './namer';
import { isStall, type Stall } from './stalls';
import { Sums } from './sums';

export interface StallOptions<Store = unknown> {
  /** Work in one phase is a stall from this length. 50 by default. */
  thresholdMs?: number | undefined;
  /** Gives each stall the store that its code saw, from Node 24. */
  context?: AsyncLocalStorage<Store> | undefined;
  /** While a stall outlasts this, one line of JSON is written to stderr. Off by default. */
  stuckMs?: number | undefined;
}

export interface LiveStall<Store = unknown> extends Stall {
  /** With the `context` option: the store of most of the stall, or `undefined` if that was not seen. */
  context?: Store | undefined;
}

export type StallListener<Store = unknown> = (stall: LiveStall<Store>) => void;

const LONGEST_MS = 3_600_000;

/** What each subscription does at exit. They share a listener, since Node would warn of eleven. */
const lastActs = new Set<() => void>();

function onExit(): void {
  for (const act of lastActs) act();
}

function checkStallOptions(options: StallOptions): void {
  checkOptions(options);
  const { thresholdMs, stuckMs, context } = options;
  if (thresholdMs !== undefined) checkRange('thresholdMs', thresholdMs, 1, LONGEST_MS);
  if (stuckMs !== undefined) checkRange('stuckMs', stuckMs, 1, LONGEST_MS);
  if (context !== undefined && typeof context?.getStore !== 'function') {
    throw argumentError('type', 'context', 'an AsyncLocalStorage', context);
  }
}

function storeOf<Store>(
  { notes, lengthNs }: Work,
  storage: AsyncLocalStorage<Store>,
): Store | undefined {
  const stores = new Sums<Store | undefined>();
  for (const { context, ns } of notes?.contexts ?? []) stores.add(storeIn(context, storage), ns);
  // The end of a native call is often not seen.
  return stores.ranked().find(([, ns]) => ns > Math.max(stores.total() / 2, lengthNs / 4))?.[0];
}

/** `host` is the caller's, since `require.cache` may have been cleared before this module was loaded. */
export function onStall<Store>(
  host: HostLoop,
  listener: StallListener<Store>,
  options: StallOptions<Store> = {},
): Subscription {
  checkFunction('listener', listener);
  checkStallOptions(options);
  const { thresholdMs = 50, stuckMs = Infinity, context } = options;
  const thresholdNs = thresholdMs * 1e6;
  const script = process.argv[1] ?? '';
  const namer = new Namer();
  let stopped = false;

  const report = (work: Work): void => {
    const added = context && { context: storeOf(work, context) };
    namer.name(work, (stall) => {
      try {
        listener({ ...stall, ...added });
      } catch (error) {
        throwUncaught(error);
      }
    });
  };
  const onFound = (findings: Finding[]): void => {
    for (const finding of findings) {
      namer.learn(finding.notes?.maps ?? []);
      if (!stopped && isStall(finding, thresholdNs, script)) report(finding);
    }
  };
  const contexts = context !== undefined && canReadContexts();
  const watch = new StallWatch(
    host.watch(),
    { thresholdNs, stuckNs: stuckMs * 1e6, contexts },
    onFound,
  );

  const lastAct = (): void => {
    watch.finish();
    namer.finish();
    subscription.stop();
  };
  // It comes first, so that the program's own listeners find the last stall delivered.
  if (lastActs.size === 0) process.prependListener('exit', onExit);
  lastActs.add(lastAct);
  const subscription = host.watch().adopt(() => {
    stopped = true;
    watch.close();
    namer.close();
    lastActs.delete(lastAct);
    if (lastActs.size === 0) process.off('exit', onExit);
  });
  return subscription;
}
