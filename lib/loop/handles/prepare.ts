import { addon } from '../addon';
import type { Core } from '../core';
import { PhaseHandle, type PhaseVerb } from './phase-handle';

const native = addon as unknown as Record<
  'prepareInit' | 'prepareStart' | 'prepareStop',
  PhaseVerb
>;

/** A `uv_prepare_t`. */
export class Prepare extends PhaseHandle {
  /** @internal */
  constructor(core: Core) {
    super(core, { init: native.prepareInit, start: native.prepareStart, stop: native.prepareStop });
  }

  get type(): 'prepare' {
    return 'prepare';
  }
}
