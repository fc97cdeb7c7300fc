import { performance } from 'node:perf_hooks';
import { checkStatus } from '../common/errors';
import { addon } from './addon';
import { type Monitor, monitor, readHostStats } from './monitor';
import { ObservedLoop } from './observed';
import { PLACES, type Position, phaseIndex, rewind, unpack } from './phase';
import { SharedListener } from './shared-listener';
import './tick-shape';
import { Watchers } from './watchers';

const MAIN = PLACES.indexOf('main');
const OUTSIDE = PLACES.indexOf('outside');

/** Taken now, in case the program fakes its timers. */
export const { nextTick } = process;

/** Throwing from a tick makes it an uncaught exception, after the other listeners have heard. */
export function throwUncaught(error: unknown): void {
  nextTick(() => {
    throw error;
  });
}

/** Tells the addon that a run has ended. */
const runEnded = new SharedListener('beforeExit', addon.runEnded);

/** The iterations that the probe has counted already, less the one that is under way. */
function iterationsPast(): number {
  const packed = addon.hostPosition();
  return Math.max(0, unpack(packed).iteration - (phaseIndex(packed) === OUTSIDE ? 0 : 1));
}

/** This thread's own loop. lib/inside/host.ts adds what it knows of callbacks. */
export class HostLoop extends ObservedLoop {
  /** This copy's listeners and sinks. It has them for as long as it is attached. */
  #watchers: Watchers | undefined;
  #timing: { loopStart: number } | undefined;
  #skippedIterations: number | undefined;

  /** `'markers'` if the stack cannot be read here; what markers cannot settle is then `unknown`. */
  get precision(): 'exact' | 'markers' {
    this.attach();
    return addon.isExact() ? 'exact' : 'markers';
  }

  /** Puts the probe on the loop. Every other member but `detach` does this when it is first used. */
  attach(): void {
    if (this.#watchers) return;
    this.#timing = performance.nodeTiming;
    const markersOnly = process.env.UVSCOPE_PRECISION === 'markers';
    const id = checkStatus(
      addon.attach(this.#timing.loopStart === -1, markersOnly),
      'uv_loop_init',
    );
    this.#skippedIterations ??= iterationsPast();
    const watchers: Watchers = new Watchers({
      id,
      skippedIterations: this.#skippedIterations,
      listen: (mask, drains) => addon.listenToHost(id, mask, drains, watchers.announce),
      onError: throwUncaught,
    });
    this.#watchers = watchers;
    runEnded.add();
  }

  /**
   * Ends every subscription, recording and monitor that was made through this copy of the library.
   * The probe comes off the loop unless another copy is using it.
   */
  detach(): void {
    const watchers = this.#watchers;
    if (!watchers) return;
    this.#watchers = undefined;
    watchers.stopAll();
    addon.close(watchers.watched.id);
    if (!addon.isAttached()) runEnded.remove();
  }

  where(): Position {
    this.attach();
    return unpack(this.position());
  }

  /** `phases.pending` is `null`: its first round is counted in `timers`, and its second in `poll`. */
  monitor(): Monitor<null> {
    this.meterSleep();
    return monitor(this.watch(), 'hostMonitor', readHostStats);
  }

  /** @internal Makes the sleep that listeners and sinks are told of include what a signal ends. */
  meterSleep(): void {
    this.attach();
    addon.meterSleep();
  }

  /** @internal The loop's cached clock. The probe must be attached. */
  get nowMs(): number {
    return addon.hostNowMs();
  }

  /** @internal Puts every timer far into the future, or gives those their deadlines back. */
  holdTimers(hold: boolean): void {
    addon.holdTimers(hold);
  }

  /** @internal Packed. The probe must be attached. */
  position(): number {
    const position = rewind(addon.hostPosition(), this.#skippedIterations as number);
    // A run of a loop that has nothing to do reaches no marker.
    return position === MAIN && this.#timing?.loopStart !== -1 ? OUTSIDE : position;
  }

  /** @internal How many runs that other addons have nested were under way at the last `position()`. */
  nestedRuns(): number {
    return addon.nestedRuns();
  }

  /** @internal */
  watch(): Watchers {
    this.attach();
    return this.#watchers as Watchers;
  }
}

export const host: HostLoop = new HostLoop();
