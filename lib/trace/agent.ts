// Loaded into each traced thread, before its script.
import { isMainThread } from 'node:worker_threads';
import { defineAgent } from '../child/join';
import { host } from '../loop/host';
import { PHASES } from '../loop/phase';
import { captureFunctions, captureStreams, type Print } from './capture';
import { Notebook } from './notebook';
import { Recorder } from './recorder';
import { FrameSender } from './sender';
import { Waits } from './waits';
import { sourceOf, watchPassingOn, watchWrites } from './workers';

export interface TraceConfig {
  mark: string;
  phases: boolean;
  callbacks: boolean;
  waits: boolean;
}

export const start = defineAgent<TraceConfig>((agent) => {
  const { run, link, launcher } = agent;
  const { mark, phases, callbacks, waits } = run.config;
  const watchers = host.watch();
  const sender = new FrameSender(mark, run, link);
  const print: Print = (fd, bytes, chunk) => sender.text(fd, bytes, sourceOf(chunk));
  captureFunctions(print);
  if (isMainThread) captureStreams(print);
  else watchWrites((fd, offset, from) => sender.queued(fd, offset, from));
  agent.onWorker = watchPassingOn;
  if (launcher) return;

  if (callbacks) {
    const notebook = new Notebook((json) => sender.notes(json));
    sender.recorder = new Recorder(notebook, waits ? new Waits(notebook) : undefined);
  }
  if (phases) {
    host.meterSleep();
    watchers.listen(
      PHASES,
      (position, timeNs, sleptNs) => sender.entry(position, timeNs, sleptNs),
      false,
    );
  }
});
