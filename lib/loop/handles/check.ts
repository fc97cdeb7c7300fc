import { addon } from '../addon';
import type { Core } from '../core';
import { PhaseHandle, type PhaseVerb } from './phase-handle';

const native = addon as unknown as Record<
  'checkInit' | 'checkStart' | 'checkStartRepeating' | 'checkStop',
  PhaseVerb
>;

/** A `uv_check_t`. */
export class Check extends PhaseHandle {
  /** @internal With `repeats`, its callback is called again in the same pass while it returns true. */
  constructor(core: Core, repeats: boolean = false) {
    const start = repeats ? native.checkStartRepeating : native.checkStart;
    super(core, { init: native.checkInit, start, stop: native.checkStop });
  }

  get type(): 'check' {
    return 'check';
  }
}
