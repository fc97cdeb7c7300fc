// The worker of namer.ts. A parsed map can take a hundred megabytes, so it does not stay for good.
import { type MessagePort, parentPort } from 'node:worker_threads';
import { SourceMaps } from '../source-maps';
import type { Naming } from './namer';
import { toStall } from './stalls';

const IDLE_MS = 60_000;

const port = parentPort as MessagePort;
const maps = new SourceMaps();
const idle = setTimeout(() => port.close(), IDLE_MS).unref();

port.on('message', (naming: Naming | null) => {
  if (naming === null) return port.close();
  const { work, thread, offsetNs, inlineMaps } = naming;
  maps.learn(inlineMaps);
  port.postMessage(toStall(work, thread, offsetNs, maps));
  idle.refresh();
});
