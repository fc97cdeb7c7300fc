// In the child: makes one side of each real race win, and only ever by making something late.

import { CLOCK_MARGIN_MS } from '../inside/resources';
import { host, nextTick } from '../loop/host';
import { type Place, unpack } from '../loop/phase';
import { sleep } from '../loop/system';
import type { Side, Turn } from './contests';

/** From these, a timers pass comes before the next check. From the others the immediate is sure to win. */
const RACING: readonly Place[] = ['main', 'outside', 'check', 'close'];

/** An endless chain of races must not starve the timers. */
const MAX_HELD_PASSES = 16;

type Steer = (contested: Turn | undefined) => void;

function isRace(turn: Turn | undefined): turn is Turn {
  return turn !== undefined && RACING.includes(unpack(turn.position).phase);
}

/** Runs `action` once after the running callback, however often it is asked for. */
function afterCallback(action: () => void): () => void {
  let asked = false;
  return () => {
    if (asked) return;
    asked = true;
    nextTick(() => {
      asked = false;
      action();
    });
  };
}

/** Holds the loop up until the timer is due. */
function favourTimer(): Steer {
  let delayMs = 0;
  const wait = afterCallback(() => sleep(delayMs + CLOCK_MARGIN_MS));
  return (turn) => {
    if (!isRace(turn)) return;
    delayMs = turn.timeout?._idleTimeout ?? 0;
    wait();
  };
}

/** Holds all timers back, in their order, until the timers pass has gone by. */
function favourImmediate(): Steer {
  let holding = false;
  let heldPasses = 0;
  const hold = afterCallback(() => host.holdTimers(true));
  const release = (): void => {
    if (holding) host.holdTimers(false);
    heldPasses = holding ? heldPasses + 1 : 0;
    holding = false;
  };
  host.watch().listen(['poll'], release, false);
  return (turn) => {
    holding ||= isRace(turn) && heldPasses < MAX_HELD_PASSES;
    // Any new timer may have restarted the one handle that Node has for them all.
    if (holding) hold();
  };
}

export function favour(side: Side): Steer {
  return side === 'timer' ? favourTimer() : favourImmediate();
}
