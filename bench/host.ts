import { stat } from 'node:fs/promises';
import { host, Loop } from 'uvscope';
import { compare, immediateChain, nsEach, target } from './measure';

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
