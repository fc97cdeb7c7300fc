import { execFileSync, spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { folder, inChild, PRELUDE, ROOT, run, script, start } from '../support/child';

/** Debian's package `prometheus` has both programs. */
const HAS_PROMETHEUS =
  spawnSync('promtool', ['--version']).status === 0 || !!process.env.UVSCOPE_REQUIRE_PROMETHEUS;

const SETUP = `const need = require('node:module').createRequire(ROOT + '/');
  const wait = (ms) => new Promise((done) => setTimeout(done, ms));
  const stall = async () => { await new Promise((done) => setImmediate(() => done(spin(300)))); await wait(5); };`;

const valueIn = (text, series) =>
  Number(
    text
      .split('\n')
      .find((line) => line.startsWith(`${series} `))
      ?.split(' ')[1],
  );
const slowChecks = (text) =>
  valueIn(text, 'uvscope_phase_duration_seconds_count{phase="check"}') -
  valueIn(text, 'uvscope_phase_duration_seconds_bucket{phase="check",le="0.25"}');

test('prom-client gets cumulative histograms, which its cluster support sums', async () => {
  const [first, second, summed, refused, stopped] = await inChild(`${SETUP}
    const { Registry, AggregatorRegistry } = need('prom-client');
    const { collect } = need('uvscope/prometheus');
    const registry = new Registry();
    const collecting = collect(registry);
    (async () => {
      await stall(); print(await registry.metrics()); registry.resetMetrics();
      await stall(); print(await registry.metrics());
      const json = await registry.getMetricsAsJSON();
      print(await AggregatorRegistry.aggregate([json, json]).metrics());
      print([registry, {}].map((each) => { try { collect(each); } catch ({ code }) { return code; } }));
      collecting.stop(); print(await registry.metrics());
    })();`);
  expect([first, second, summed].map(slowChecks)).toEqual([1, 2, 4]);
  expect(valueIn(second, 'uvscope_phase_duration_seconds_sum{phase="check"}')).toBeGreaterThan(0.6);
  expect(valueIn(second, 'uvscope_turn_duration_seconds_sum')).toBeGreaterThan(0.6);
  expect([refused, stopped.trim()]).toEqual([
    ['ERR_UVSCOPE_INVALID_ARG_VALUE', 'ERR_UVSCOPE_INVALID_ARG_TYPE'],
    '',
  ]);
});

test.runIf(HAS_PROMETHEUS)("promtool accepts the example's output", async () => {
  const { stdout } = await run([join(ROOT, 'examples/prometheus.js')]);
  expect(stdout).toContain('# TYPE uvscope_phase_duration_seconds histogram');
  expect(
    spawnSync('promtool', ['check', 'metrics'], { input: stdout, encoding: 'utf8' }),
  ).toMatchObject({ status: 0, stderr: '' });
});

test.runIf(HAS_PROMETHEUS)(
  'Prometheus scrapes two servers, in both formats, and sums their stalls',
  async () => {
    const targets = await Promise.all(
      ['PROMETHEUS', 'OPENMETRICS'].map(async (format) => {
        const server = start([
          script(`${PRELUDE}${SETUP}
          const { register, Registry } = need('prom-client');
          register.setContentType(Registry.${format}_CONTENT_TYPE);
          need('uvscope/prometheus').collect();
          const server = require('node:http').createServer(async (_, response) =>
            response.setHeader('content-type', register.contentType).end(await register.metrics()));
          stall().then(() => server.listen(0, '127.0.0.1', () => print(server.address().port)));`),
        ]);
        onTestFinished(() => [server.child.kill(), server.done][1]);
        await server.printed('\n');
        return `127.0.0.1:${server.output.stdout.trim()}`;
      }),
    );
    const [port] =
      await inChild(`const server = require('node:net').createServer().listen(0, '127.0.0.1', () => {
      print(server.address().port); server.close(); });`);
    const address = `127.0.0.1:${port}`;
    const config = {
      scrape_configs: [{ job_name: 'app', scrape_interval: '1s', static_configs: [{ targets }] }],
    };
    const cwd = folder({ 'prometheus.yml': JSON.stringify(config) });
    const flags = [
      '--config.file=prometheus.yml',
      `--web.listen-address=${address}`,
      `--storage.tsdb.path=${cwd}/data`,
    ];
    const prometheus = start(flags, { command: 'prometheus', cwd });
    onTestFinished(() => [prometheus.child.kill(), prometheus.done][1]);
    const query =
      'sum(uvscope_phase_duration_seconds_count{phase="check"}) - sum(uvscope_phase_duration_seconds_bucket{phase="check",le="0.25"})';
    const ask = () =>
      execFileSync('promtool', ['query', 'instant', `http://${address}`, query], {
        encoding: 'utf8',
        stdio: 'pipe',
      });
    await expect.poll(ask, { timeout: 90_000, interval: 500 }).toMatch(/=> 2 @/);
  },
);

test.each([
  ['CUMULATIVE', [1, 2, 2]],
  ['DELTA', [1, 1, 0]],
])("OpenTelemetry's SDK gets each long visit once, as %s", async (temporality, counts) => {
  const collections = await inChild(`${SETUP}
    const { MeterProvider, MetricReader, AggregationTemporality } = need('@opentelemetry/sdk-metrics');
    const reader = new (class extends MetricReader { async onShutdown() {} async onForceFlush() {} })({
      aggregationTemporalitySelector: () => AggregationTemporality.${temporality} });
    need('@opentelemetry/api').metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
    const collecting = need('uvscope/otel').collect();
    const read = async () => { const { resourceMetrics, errors } = await reader.collect(); print([errors, resourceMetrics.scopeMetrics[0]?.metrics ?? []]); };
    (async () => { await stall(); await read(); await stall(); await read(); collecting.stop(); await stall(); await read(); })();`);
  const find = ([, metrics], name) => metrics.find(({ descriptor }) => descriptor.name === name);
  const ofCheck = (metric) =>
    metric?.dataPoints.find(({ attributes }) => attributes['uvscope.phase'] === 'check')?.value;
  const slow = ({ boundaries, counts }) =>
    counts.slice(boundaries.indexOf(0.25) + 1).reduce((a, b) => a + b);
  const long = collections.map((each) => ofCheck(find(each, 'uvscope.phase.long_visit.duration')));
  expect(long.map((value) => (value ? slow(value.buckets) : 0))).toEqual(counts);
  expect(collections.flatMap(([errors]) => errors)).toEqual([]);
  const time = find(collections[1], 'uvscope.phase.time');
  expect([time.descriptor.unit, time.isMonotonic, ofCheck(time) > 0.3 * counts[1]]).toEqual([
    's',
    true,
    true,
  ]);
});
