// The addon's holds on events of this thread's loop. native/holds says how each is made.
import { addon } from './addon';
import { ENUMS } from './layout';

export type HoldKind = keyof typeof ENUMS.HoldKind;
export type HoldState = keyof typeof ENUMS.HoldState;

const STATES = Object.keys(ENUMS.HoldState) as HoldState[];

/** The kinds that this system lacks. */
export function unavailableHolds(): HoldKind[] {
  const kinds = Object.keys(ENUMS.HoldKind) as HoldKind[];
  return kinds.filter((kind) => !addon.canHold(ENUMS.HoldKind[kind]));
}

export interface Hold {
  /** Takes hold, or keeps it. It must be called at each entry to poll. */
  tend(): HoldState;
  release(): void;
}

export class Holds {
  /** 0, which is nobody's, once it is closed. */
  #id: number = addon.openHolds();

  /** How many requests the loop is waiting for, held ones included. */
  get requests(): number {
    return addon.countRequests(this.#id) ?? 0;
  }

  /** Whether a signal has been caught that the next poll will deliver. */
  get hasSignal(): boolean {
    return addon.hasSignal(this.#id);
  }

  /** `owner` is the address of a resource's native object. A job's hold must precede the job. */
  open(kind: HoldKind, owner: number, limitMs: number): Hold {
    const hold = addon.openHold(this.#id, ENUMS.HoldKind[kind], owner, Math.ceil(limitMs));
    return {
      tend: () => STATES[addon.tendHold(this.#id, hold)] ?? 'absent',
      release: () => addon.releaseHold(this.#id, hold),
    };
  }

  /** Has the loop turn after `ms`, in place of any earlier such wish. `Infinity` is never. */
  wakeIn(ms: number, keepsAlive: boolean): void {
    addon.wakeIn(this.#id, ms === Infinity ? -1 : Math.max(0, ms), keepsAlive);
  }

  /** Releases every hold. */
  close(): void {
    addon.close(this.#id);
    this.#id = 0;
  }
}
