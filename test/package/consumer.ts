// Compiled by .ci/package against the installed tarball, as CommonJS and as an ES module.
import { AsyncLocalStorage } from 'node:async_hooks';
import {
  type Handle,
  host,
  type Latency,
  Loop,
  type Phase,
  race,
  type Site,
  trace,
  why,
} from 'uvscope';

export async function use(): Promise<unknown[]> {
  using loop = new Loop();
  using timer = loop.timer().start(() => {}, 1);
  using monitor = host.monitor();
  const handles: Handle[] = [timer, loop.idle().unref()];
  const phases: Phase[] = [];
  loop.onPhase('poll', ({ phase }) => phases.push(phase));
  loop.readFile('file', (error, data) => error?.code ?? data?.toString());
  const pending: [null, Latency] = [
    monitor.stats().phases.pending,
    loop.monitor().stats().phases.pending,
  ];
  // @ts-expect-error: not a run mode
  loop.run('forever');
  // @ts-expect-error: not a phase
  host.onPhase('io', () => {});
  const texts: string[] = (await trace('a.js')).lines.map(({ text }) => text);
  const share: number | undefined = (await race('a.js', { force: 'timer' })).results[0]?.outcomes[0]
    ?.share.low;
  using watching = host.onCallback(({ site, phase }) => [site?.line, phase]);
  const sites: (Site | null)[] = [
    ...host.keptAlive(),
    ...((await why('a.js')).keptAlive ?? []),
  ].map(({ site }) => site);
  const context = new AsyncLocalStorage<{ url: string }>();
  using stalls = host.onStall((stall) => [stall.context?.url, stall.site?.line], { context });
  const poolWait: Latency = monitor.stats().poolWait;
  // @ts-expect-error: only the host has it
  loop.monitor().stats().poolWait;
  return [stalls, poolWait, watching, sites, handles, pending, texts, share];
}
