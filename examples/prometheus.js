// Feeds prom-client with each phase's time. Serve `register.metrics()` as you usually do.
const { Counter, Gauge, register } = require('prom-client');
const { host } = require('uvscope');

// Two monitors can run at once: one counts for ever, and the other starts afresh at each scrape.
const [total, recent] = [host.monitor(), host.monitor()];

function rows(monitor) {
  const { phases, pollWait } = monitor.stats();
  return Object.entries({ ...phases, poll_wait: pollWait }).filter(([, latency]) => latency);
}

new Counter({
  name: 'nodejs_loop_phase_seconds_total',
  help: 'Time spent in each phase of the event loop',
  labelNames: ['phase'],
  collect() {
    this.reset();
    for (const [phase, { totalNs }] of rows(total)) this.inc({ phase }, totalNs / 1e9);
  },
});

new Gauge({
  name: 'nodejs_loop_phase_seconds',
  help: 'The length of one visit to each phase, since the last scrape',
  labelNames: ['phase', 'quantile'],
  collect() {
    for (const [phase, { p50Ns, p99Ns, maxNs }] of rows(recent)) {
      for (const [quantile, ns] of [
        [0.5, p50Ns],
        [0.99, p99Ns],
        [1, maxNs],
      ])
        this.set({ phase, quantile }, ns / 1e9);
    }
    recent.reset();
  },
});

// Something to see: an immediate that blocks for 30 ms.
setImmediate(() => {
  for (const end = performance.now() + 30; performance.now() < end; );
  setTimeout(async () => console.log(await register.metrics()), 10);
});
