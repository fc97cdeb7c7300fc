// `require('uvscope/prometheus').collect(registry)` adds this thread's loop to a prom-client registry.
import type { Metric, Registry, RegistryContentType } from 'prom-client';
import { argumentError } from './common/errors';
import { BOUNDS_S, hostPhases } from './inside/metrics';
import { countUpTo, type Histogram } from './loop/histogram';
import { host } from './loop/host';
import type { Histograms } from './loop/monitor';
import type { Subscription } from './loop/watchers';

type Labels = Record<string, string | number>;

interface Family {
  name: string;
  help: string;
  series(histograms: Histograms): [Labels, Histogram][];
}

const FAMILIES: Family[] = [
  {
    name: 'uvscope_phase_duration_seconds',
    help: 'The work in one visit to a phase of the event loop, without sleep.',
    series: (all) => hostPhases(all).map(([phase, histogram]) => [{ phase }, histogram]),
  },
  {
    name: 'uvscope_turn_duration_seconds',
    help: 'The work between two polls of the event loop, during which no event is seen.',
    series: ({ turns }) => [[{}, turns]],
  },
  {
    name: 'uvscope_poll_wait_seconds',
    help: 'The sleep in one poll of the event loop.',
    series: ({ pollWait }) => [[{}, pollWait]],
  },
  {
    name: 'uvscope_pool_wait_seconds',
    help: "The wait of a sampled job for a thread of libuv's pool.",
    series: ({ poolWait }) => [[{}, poolWait]],
  },
];

function samplesOf(name: string, labels: Labels, histogram: Histogram): object[] {
  const count = countUpTo(histogram);
  const bucket = (le: number | string, value: number): object => ({
    metricName: `${name}_bucket`,
    labels: { ...labels, le },
    value,
  });
  return [
    ...BOUNDS_S.map((bound) => bucket(bound, countUpTo(histogram, bound * 1e9))),
    bucket('+Inf', count),
    { metricName: `${name}_sum`, labels: { ...labels }, value: histogram.totalNs / 1e9 },
    { metricName: `${name}_count`, labels: { ...labels }, value: count },
  ];
}

/** prom-client's own Histogram must be told of each value in JavaScript, so these only look like one. */
function metricOf({ name, help, series }: Family, read: () => Histograms): Metric {
  const about = { name, help, type: 'histogram', aggregator: 'sum' };
  const get = async (): Promise<object> => ({
    ...about,
    values: series(read()).flatMap(([labels, histogram]) => samplesOf(name, labels, histogram)),
  });
  // They are cumulative, and a reset would look to Prometheus like a restart.
  return { ...about, get, reset(): void {} } as unknown as Metric;
}

/** `registry` is prom-client's global one by default. Stopping takes the metrics out of it. */
export function collect(
  registry: Registry<RegistryContentType> = (require('prom-client') as typeof import('prom-client'))
    .register,
): Subscription {
  if (typeof registry?.registerMetric !== 'function') {
    throw argumentError('type', 'registry', "one of prom-client's", registry);
  }
  if (FAMILIES.some(({ name }) => registry.getSingleMetric(name))) {
    throw argumentError(
      'value',
      'registry',
      "one that does not have uvscope's metrics already",
      registry,
    );
  }
  const monitor = host.monitor();
  const metrics = FAMILIES.map(
    (family) => [family.name, metricOf(family, monitor.histograms)] as const,
  );
  for (const [, metric] of metrics) registry.registerMetric(metric);
  return host.watch().adopt(() => {
    monitor.stop();
    // The registry may have been cleared, and given those of a later call.
    for (const [name, metric] of metrics) {
      if (registry.getSingleMetric(name) === metric) registry.removeSingleMetric(name);
    }
  });
}
