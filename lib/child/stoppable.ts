// In the child: the part of an agent that lets uvscope stop its thread, whatever that is doing.
import { keptAlive } from '../inside/kept-alive';
import { nowNs } from '../loop/clock';
import type { Agent } from './join';
import type { ControlMessage } from './messages';

export interface SamplingConfig {
  /** Work in one phase is a stall from this length. */
  stallNs: number;
  /** The shortest span for a timeline, if there is to be one. */
  shortestNs: number | null;
}

/** Starts the native profiler, which sends its own chunks, and answers an order to stop. */
export function makeStoppable({ link, launcher }: Agent<unknown>, config: SamplingConfig): void {
  link.profile({
    stallNs: launcher ? Infinity : config.stallNs,
    shortestNs: (!launcher && config.shortestNs) || Infinity,
    onStopped(): void {
      let list = null;
      try {
        list = keptAlive();
      } catch {} // the program may have replaced what that uses; libuv's own list has been sent
      link.send<ControlMessage>({ type: 'turned', keptAlive: list });
    },
  });
  link.send<ControlMessage>({ type: 'started', atNs: nowNs() });
}
