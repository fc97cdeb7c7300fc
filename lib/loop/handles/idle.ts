import { addon } from '../addon';
import type { Core } from '../core';
import { PhaseHandle, type PhaseVerb } from './phase-handle';

const native = addon as unknown as Record<'idleInit' | 'idleStart' | 'idleStop', PhaseVerb>;

/** A `uv_idle_t`. */
export class Idle extends PhaseHandle {
  /** @internal */
  constructor(core: Core) {
    super(core, { init: native.idleInit, start: native.idleStart, stop: native.idleStop });
  }

  get type(): 'idle' {
    return 'idle';
  }
}
