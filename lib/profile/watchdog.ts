// A worker in the profiled process. It can act on a request to stop while the main thread is stuck.
import { Socket } from 'node:net';
import { parentPort } from 'node:worker_threads';
import { CHANNEL_FD, sendMessage } from '../child/inside';
import { PHASES } from '../loop/phase';
import { type Cells, claimEnd, drain, SampleCell, SpanCell } from './cells';
import type { Chunk } from './messages';

const PATIENCE_MS = 1000;

/** For a main thread that is blocked in a native call, where nothing can interrupt it. */
function describeBlocked(cells: Cells): Chunk {
  const atNs = Number(process.hrtime.bigint());
  const open = cells.spans[SpanCell.openPosition] as number;
  const sleptNs =
    (cells.samples[SampleCell.sleptNow] as number) - (cells.spans[SpanCell.openSleptNs] as number);
  const fromNs = (cells.spans[SpanCell.openFromNs] as number) + Math.max(0, sleptNs);
  const pending = PHASES.indexOf('pending');
  const position =
    cells.samples[SampleCell.phaseNow] === pending ? open - (open & 15) + pending : open;
  const drained = drain(cells);
  drained.spans.push([position, fromNs, atNs - fromNs]);
  return { ...drained, atNs, last: true, stoppedNs: atNs };
}

function stop(cells: Cells): void {
  // The sampler's interrupt reaches a script that never yields, and a message wakes one that sleeps.
  cells.samples[SampleCell.stopWanted] = 1;
  parentPort?.postMessage('stop');
  setTimeout(() => claimEnd(cells) && sendMessage(CHANNEL_FD, describeBlocked(cells)), PATIENCE_MS);
}

export function keepWatch(cells: Cells): void {
  const channel = new Socket({ fd: CHANNEL_FD, writable: false });
  // If the channel breaks uvscope is gone, and the program must not be told of it.
  channel.once('data', () => stop(cells)).on('error', () => {});
}
