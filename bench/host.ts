import { stat } from 'node:fs/promises';
import { MessageChannel } from 'node:worker_threads';
import { collectDefaultMetrics, Registry } from 'prom-client';
import { host, Loop } from 'uvscope';
import { collect } from 'uvscope/prometheus';
import { compare, immediateChain, nsEach, type Round, target } from './measure';

export async function where(): Promise<void> {
  const count = 200_000;
  const ask = (observed: { where(): unknown }): Promise<number> =>
    nsEach(count, () => {
      for (let i = 0; i < count; i++) observed.where();
    });
  const loop = new Loop();
  const ns = await compare('where() (ns)', {
    'host, in check': () => immediateChain(1).then(() => ask(host)),
    'host, in poll': () => stat('.').then(() => ask(host)),
    Loop: () => ask(loop),
    'a setImmediate round trip, probe off': () => {
      host.detach();
      return nsEach(count, () => immediateChain(count));
    },
  });
  const worst = Math.max(ns['host, in check'], ns['host, in poll']);
  target('where / round trip', worst / ns['a setImmediate round trip, probe off'], 'at most', 0.1);
  loop.close();
}

/** The host's calls that no other section times. */
export async function hostCalls(): Promise<void> {
  const each =
    (count: number, call: () => unknown): Round =>
    async () =>
      (await nsEach(count, async () => {
        for (let i = 0; i < count; i++) await call();
      })) / 1000;
  const [ours, defaults] = [new Registry(), new Registry()];
  collect(ours);
  collectDefaultMetrics({ register: defaults });
  await compare("The host's calls (µs)", {
    'host.monitor(), and stop()': each(100, () => host.monitor().stop()),
    'host.onStall(), and stop()': each(3, () => host.onStall(() => {}).stop()),
    "a scrape of uvscope's metrics": each(100, () => ours.metrics()),
    "a scrape of prom-client's default ones": each(100, () => defaults.metrics()),
  });

  host.onCallback(() => {});
  for (const count of [10, 10_000]) {
    const ports = Array.from({ length: count / 2 }, () =>
      new MessageChannel().port1.on('message', () => {}),
    );
    const timers = Array.from({ length: count / 2 }, () => setTimeout(() => {}, 1e6));
    await compare(`Listing ${count} timers and ports (µs)`, {
      'host.keptAlive()': each(3, () => host.keptAlive()),
      'getActiveResourcesInfo(), which has only types': each(3, () =>
        process.getActiveResourcesInfo(),
      ),
    });
    for (const port of ports) port.close();
    for (const timer of timers) clearTimeout(timer);
  }
}
