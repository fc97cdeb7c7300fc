// Loaded into each traced thread, before its script.
import { isMainThread } from 'node:worker_threads';
import { defineAgent } from '../child/join';
import { host } from '../loop/host';
import { PHASES } from '../loop/phase';
import { captureStreams, captureSyncWrites, type Print } from './capture';
import { FrameSender } from './sender';
import { sourceOf, watchPassingOn, watchWrites } from './workers';

export interface TraceConfig {
  mark: string;
  phases: boolean;
}

export const start = defineAgent<TraceConfig>((agent) => {
  const { run, link, launcher } = agent;
  const watchers = host.watch();
  const sender = new FrameSender(run.config.mark, run, link);
  const print: Print = (fd, bytes, chunk) => sender.text(fd, bytes, sourceOf(chunk));
  captureSyncWrites(print);
  if (isMainThread) captureStreams(print);
  else watchWrites((fd, offset, from) => sender.queued(fd, offset, from));
  agent.onWorker = watchPassingOn;

  if (!run.config.phases || launcher) return;
  host.meterSleep();
  watchers.listen(
    PHASES,
    (position, timeNs, sleptNs) => sender.entry(position, timeNs, sleptNs),
    false,
  );
});
