// Loaded into the profiled process, before its script, and again as its watchdog.
import { Worker, workerData } from 'node:worker_threads';
import { agentConfig, CHANNEL_FD, sendMessage } from '../child/inside';
import { addon, SinkKind } from '../loop/addon';
import { originNs } from '../loop/clock';
import { host } from '../loop/host';
import { claimEnd, drain, newCells, SpanCell } from './cells';
import { liveHandles } from './handles';
import type { Chunk, Message, ProfileConfig } from './messages';
import { StackProfiler } from './stacks';
import { keepWatch } from './watchdog';

/** Chunks grow to this length. Early ones are short, in case the program dies without warning. */
const LONGEST_CHUNK_NS = 10e9;

const { bigint } = process.hrtime;
const nowNs = (): number => Number(bigint());
const send = (message: Message): void => sendMessage(CHANNEL_FD, message);

function start({ stallNs, shortestNs }: ProfileConfig): void {
  addon.endWithParent();
  const cells = newCells();
  cells.spans[SpanCell.stallNs] = stallNs;
  cells.spans[SpanCell.shortestNs] = shortestNs ?? Infinity;
  const watchdog = new Worker(__filename, {
    workerData: { uvscopeCells: cells },
    execArgv: [],
    env: {},
  });

  const intervalNs = Math.min(4e6, Math.max(2e5, stallNs / 12.5));
  const watchers = host.watch();
  const stacks = new StackProfiler(intervalNs);
  const exact = host.precision === 'exact';
  send({ start: { originNs: originNs(), exact, chunk: { ...drain(cells), atNs: nowNs() } } });
  addon.meterSleep();
  watchers.addSink(SinkKind.monitor, cells.monitor);
  watchers.addSink(SinkKind.spans, cells.spans);

  let sentFromNs: number | undefined;
  const chunk = (last: boolean): Chunk => {
    const [atNs, drained, profile] = [nowNs(), drain(cells), stacks.take(last)];
    const stalled = drained.spans.some(([, , lengthNs]) => lengthNs >= stallNs);
    return { ...drained, atNs, sentFromNs, last, profile: stalled ? profile : undefined };
  };

  const finish = (stopped: boolean): void => {
    if (!claimEnd(cells)) return;
    addon.endProfile();
    host.detach();
    const stoppedNs = cells.spans[SpanCell.openFromNs];
    send({ ...chunk(true), ...(stopped && { stoppedNs, keptAlive: liveHandles() }) });
  };

  // A timer would wake the loop. No JavaScript runs in prepare, so this is never part of a stall.
  let chunkNs = 1e9;
  let dueNs = nowNs() + chunkNs;
  let [sending, stopWanted] = [false, false];
  const sendIfDue = (_position: number, timeNs: number): void => {
    if (timeNs < dueNs) return;
    sending = true;
    send(chunk(false));
    sending = false;
    sentFromNs = timeNs;
    chunkNs = Math.min(2 * chunkNs, LONGEST_CHUNK_NS);
    dueNs = timeNs + chunkNs;
    if (stopWanted) finish(true);
  };
  watchers.listen(['prepare'], sendIfDue, false);

  // This may come in an interrupt, and so in the middle of a message.
  const stop = (): void => {
    stopWanted = true;
    if (!sending) finish(true);
  };
  process.on('exit', () => finish(false));
  watchdog.on('message', stop).unref();
  addon.beginProfile(cells.samples, intervalNs, stop);
}

const config = agentConfig<ProfileConfig>();
if (config) start(config);
else if (workerData?.uvscopeCells) keepWatch(workerData.uvscopeCells);
