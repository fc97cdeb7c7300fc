import { performance } from 'node:perf_hooks';
import { checkStatus } from '../common/errors';
import { addon, HOST } from './addon';
import { type Monitor, monitor, readHostStats } from './monitor';
import { ObservedLoop } from './observed';
import { PLACES, type Position, unpack } from './phase';
import { Watchers } from './watchers';

const MAIN = PLACES.indexOf('main');
const OUTSIDE = PLACES.indexOf('outside');

/** Throwing from a tick makes it an uncaught exception, after the other listeners have heard. */
function throwUncaught(error: unknown): void {
  process.nextTick(() => {
    throw error;
  });
}

/** This thread's own loop. */
export class Host extends ObservedLoop {
  readonly #watchers = new Watchers(HOST, throwUncaught);
  #timing: { loopStart: number } | undefined;
  #attached = false;

  /** `'markers'` if the stack cannot be read here; what markers cannot settle is then `unknown`. */
  get precision(): 'exact' | 'markers' {
    this.attach();
    return addon.isExact() ? 'exact' : 'markers';
  }

  /** Puts the probe on the loop. Every other member but `detach` does this when it is first used. */
  attach(): void {
    if (this.#attached) return;
    checkStatus(addon.openHost(this.#watchers.announce), 'uv_loop_init');
    this.#timing = performance.nodeTiming;
    addon.attach(this.#timing.loopStart === -1, process.env.UVSCOPE_PRECISION === 'markers');
    process.prependListener('beforeExit', addon.runEnded);
    this.#attached = true;
  }

  /** Takes the probe off, and ends every subscription, recording and monitor. */
  detach(): void {
    if (!this.#attached) return;
    this.#watchers.stopAll();
    this.#attached = false;
    process.off('beforeExit', addon.runEnded);
    addon.detach();
  }

  where(): Position {
    this.attach();
    return unpack(this.position());
  }

  /** `phases.pending` is `null`: its first round is counted in `timers`, and its second in `poll`. */
  monitor(): Monitor<null> {
    const watchers = this.watch();
    addon.meterSleep();
    return monitor(watchers, readHostStats);
  }

  /** @internal Packed. The probe must be attached. */
  position(): number {
    const position = addon.hostPosition();
    // A run of a loop that has nothing to do reaches no marker.
    return position === MAIN && this.#timing?.loopStart !== -1 ? OUTSIDE : position;
  }

  /** @internal */
  watch(): Watchers {
    this.attach();
    return this.#watchers;
  }
}

export const host: Host = new Host();
