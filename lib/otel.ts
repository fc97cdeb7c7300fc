// `require('uvscope/otel').collect(meter)` reports this thread's loop through OpenTelemetry.
import type {
  Attributes,
  BatchObservableResult,
  Meter,
  Observable,
  Histogram as Recorder,
} from '@opentelemetry/api';
import { argumentError } from './common/errors';
import { BOUNDS_S, hostPhases } from './inside/metrics';
import { countUpTo, type Histogram } from './loop/histogram';
import { host } from './loop/host';
import type { Subscription } from './loop/watchers';

const PHASE = 'uvscope.phase';
/** OpenTelemetry's histograms take one value at a time, and there are at most 100 a second of these. */
const LONG_S = 0.01;

type RecordLong = (histogram: Histogram, attributes?: Attributes) => void;

/** Records each long duration of a cumulative histogram once. */
function recordingLong(recorder: Recorder): RecordLong {
  const recorded = new Map<string, number>();
  return ({ bins }, attributes = {}) => {
    for (const [ns, count] of bins.filter(([ns]) => ns >= LONG_S * 1e9)) {
      const key = `${attributes[PHASE]} ${ns}`;
      for (let i = recorded.get(key) ?? 0; i < count; i++) recorder.record(ns / 1e9, attributes);
      recorded.set(key, count);
    }
  };
}

/** `meter` is by default one named `uvscope` from the global provider, which must be set by then. */
export function collect(
  meter: Meter = (
    require('@opentelemetry/api') as typeof import('@opentelemetry/api')
  ).metrics.getMeter('uvscope'),
): Subscription {
  if (typeof meter?.addBatchObservableCallback !== 'function') {
    throw argumentError('type', 'meter', "one of OpenTelemetry's, from getMeter()", meter);
  }
  const counter = (name: string, unit: string, description: string): Observable =>
    meter.createObservableCounter(`uvscope.${name}`, { unit, description });
  const advice = { explicitBucketBoundaries: BOUNDS_S.filter((bound) => bound > LONG_S) };
  const long = (name: string, description: string): RecordLong =>
    recordingLong(meter.createHistogram(`uvscope.${name}`, { unit: 's', description, advice }));
  const counters = {
    phaseTime: counter(
      'phase.time',
      's',
      'The work in each phase of the event loop, without sleep.',
    ),
    visits: counter('phase.visits', '{visit}', 'The visits to each phase of the event loop.'),
    sleep: counter('poll.wait.time', 's', "The event loop's sleep in poll."),
    poolTime: counter(
      'pool.wait.time',
      's',
      "The wait of sampled jobs for a thread of libuv's pool.",
    ),
    poolSamples: counter('pool.wait.samples', '{job}', 'The sampled jobs.'),
  };
  const recordVisits = long(
    'phase.long_visit.duration',
    'The work in a visit to a phase, if 10 ms or more.',
  );
  const recordWaits = long(
    'pool.long_wait.duration',
    "A sampled job's wait for a thread, if 10 ms or more.",
  );

  const monitor = host.monitor();
  const observe = (result: BatchObservableResult): void => {
    const all = monitor.histograms();
    for (const [phase, histogram] of hostPhases(all)) {
      result.observe(counters.phaseTime, histogram.totalNs / 1e9, { [PHASE]: phase });
      result.observe(counters.visits, countUpTo(histogram), { [PHASE]: phase });
      recordVisits(histogram, { [PHASE]: phase });
    }
    result.observe(counters.sleep, all.pollWait.totalNs / 1e9);
    result.observe(counters.poolTime, all.poolWait.totalNs / 1e9);
    result.observe(counters.poolSamples, countUpTo(all.poolWait));
    recordWaits(all.poolWait);
  };
  meter.addBatchObservableCallback(observe, Object.values(counters));
  return host.watch().adopt(() => {
    monitor.stop();
    meter.removeBatchObservableCallback(observe, Object.values(counters));
  });
}
