import { createSocket } from 'node:dgram';
import { MessageChannel } from 'node:worker_threads';
import type { Latency } from '../loop/histogram';
import { host } from '../loop/host';
import { sleep } from '../loop/system';
import { doNothing, Rounds, times } from './rounds';

interface Load {
  /** Called in every pass, from check. */
  each(): void;
  end?(): void;
}

/** JavaScript cannot put handles in the other phases of Node's loop. */
const LOADS = {
  timers: (count: number): Load => ({
    each(): void {
      times(count, () => setTimeout(doNothing, 1));
      if (count > 0) sleep(1.1); // so that all are due in the next timers pass
    },
  }),
  poll(count: number): Load {
    const channels = times(count, () => new MessageChannel());
    for (const { port1 } of channels) port1.on('message', doNothing);
    return {
      each(): void {
        for (const { port2 } of channels) port2.postMessage(0);
      },
      end(): void {
        for (const { port1 } of channels) port1.close();
      },
    };
  },
  // The immediate that drives the passes is the first of them.
  check: (count: number): Load => ({
    each: () => void times(count - 1, () => setImmediate(doNothing)),
  }),
  close: (count: number): Load => ({
    each: () => void times(count, () => createSocket('udp4').close()),
  }),
  idle: (): Load => ({ each: doNothing }),
  prepare: (): Load => ({ each: doNothing }),
};

export type HostPhase = keyof typeof LOADS;

/** One phase of Node's own loop, with `count` of Node's timers, ports, immediates or sockets in each pass. */
export async function measureHost(
  phase: HostPhase,
  count: number,
  budgetMs: number,
): Promise<Latency> {
  const monitor = host.monitor();
  const load = LOADS[phase](count);
  const rounds = new Rounds(budgetMs, () => monitor.reset());
  await new Promise<void>((resolve) => {
    const pass = (): void => {
      if (rounds.next()) {
        load.each();
        setImmediate(pass);
      } else {
        resolve();
      }
    };
    setImmediate(pass);
  });
  monitor.stop();
  load.end?.();
  await new Promise((resolve) => setTimeout(resolve, 1));
  return monitor.stats().phases[phase];
}
