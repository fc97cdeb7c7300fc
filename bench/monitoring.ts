import { execFileSync } from 'node:child_process';
import { BARE_ENV, CLI, compare, ROOT, type Round, script, target } from './measure';
import { SERVER, serveInTurns } from './serving';

const HOST = `require(${JSON.stringify(ROOT)}).host`;

/** As its README sets it up: a heartbeat, and a worker that looks for a missed one. */
const SENTRY = `
const sentry = require('@sentry/node-native-stacktrace');
sentry.registerThread();
setInterval(() => sentry.threadPoll(), 25).unref();
new (require('node:worker_threads').Worker)(\`
  const sentry = require(\${JSON.stringify(require.resolve('@sentry/node-native-stacktrace'))});
  setInterval(() => Object.values(sentry.getThreadsLastSeen()).some((ms) => ms > 75) && sentry.captureStackTrace(), 25);
\`, { eval: true }).unref();`;

/** What each peer is switched on with: Node's flags, and a line of code. */
const PEERS = {
  bare: [[], ''],
  'bare again': [[], ''],
  'host.monitor()': [[], `${HOST}.monitor();`],
  'onStall and the monitor': [[], `${HOST}.monitor(); ${HOST}.onStall(() => {});`],
  "Sentry's addon": [[], SENTRY],
  monitorEventLoopDelay: [[], "require('node:perf_hooks').monitorEventLoopDelay().enable();"],
  '@datadog/native-metrics': [[], "require('@datadog/native-metrics').start();"],
  'trace events': [
    ['--trace-event-categories', 'node.environment', '--trace-event-file-pattern', 'trace.log'],
    '',
  ],
  '--cpu-prof': [['--cpu-prof', '--cpu-prof-name', 'cpu.json'], ''],
  'uvscope profile': [[CLI, 'profile'], ''],
} satisfies Record<string, [string[], string]>;

type Peer = keyof typeof PEERS;

/** Node's arguments for running `body` with a peer switched on. */
function argsOf(name: Peer, body: string): string[] {
  const [flags, setup] = PEERS[name];
  return [...flags, script(`peer-${Object.keys(PEERS).indexOf(name)}.js`, `${setup}\n${body}`)];
}

function printedBy(args: string[]): number {
  return Number(
    execFileSync(process.execPath, args, { cwd: __dirname, env: BARE_ENV, encoding: 'utf8' }),
  );
}

/** Prints the median time of an iteration, over batches. */
const CHAIN = `
const [batch, times] = [5000, []];
let [left, from] = [batch, performance.now()];
setImmediate(function again() {
  if (--left === 0) {
    const now = performance.now();
    if (times.push((now - from) * 1e6 / batch) === 40) return console.log(times.sort((a, b) => a - b)[20]);
    [left, from] = [batch, now];
  }
  setImmediate(again);
});`;

export async function monitor(): Promise<void> {
  const names = [
    'bare',
    'host.monitor()',
    'monitorEventLoopDelay',
    '@datadog/native-metrics',
    'trace events',
  ] as const;
  const ns = await compare(
    "One iteration of Node's loop, each in a fresh process (ns)",
    Object.fromEntries(names.map((name) => [name, () => printedBy(argsOf(name, CHAIN))])) as Record<
      (typeof names)[number],
      Round
    >,
    31,
  );
  const added = (name: keyof typeof ns): number => ns[name] - ns.bare;
  target(
    'added by trace events / by the monitor',
    added('trace events') / added('host.monitor()'),
    'at least',
    25,
  );
}

/** One server's speed differs from the next one's by several percent, so it takes many of each. */
export async function http(): Promise<void> {
  const names = [
    'bare',
    'host.monitor()',
    'onStall and the monitor',
    "Sentry's addon",
    'bare again',
    'uvscope profile',
    '--cpu-prof',
  ] as const;
  const sets = Number(process.env.SETS ?? 2 * names.length);
  const rate = Object.fromEntries(names.map((name) => [name, 0])) as Record<
    (typeof names)[number],
    number
  >;
  for (let set = 0; set < sets; set++) {
    // Each takes every place in the order equally often.
    const order = names.map((_, i) => names[(i + set) % names.length] as (typeof names)[number]);
    const rates = await serveInTurns(order.map((name) => argsOf(name, SERVER)));
    for (const [i, name] of order.entries()) rate[name] += (rates[i] as number) / sets;
  }
  console.log('\nFastify under wrk on loopback (mean requests a second)');
  for (const name of names)
    console.log(`  ${name.padEnd(44)}${rate[name].toFixed(0).padStart(12)}`);
  const bare = (rate.bare + rate['bare again']) / 2;
  const loss = (name: (typeof names)[number]): number => 1 - rate[name] / bare;
  target('the difference of the two bare servers', 2 * Math.abs(loss('bare')), 'at most', 0.01);
  target('onStall and the monitor / bare', 1 - loss('onStall and the monitor'), 'at least', 0.98);
  target('profile / bare', 1 - loss('uvscope profile'), 'at least', 0.97);
  target(
    "profile's loss / that of --cpu-prof",
    loss('uvscope profile') / loss('--cpu-prof'),
    'at most',
    0.5,
  );
}

/** Prints the longest time, in microseconds, from the end of one immediate to the start of the next. */
const PAUSES = `
const heap = Array.from({ length: 100 }, () => Array.from({ length: 7e4 }, (_, i) => ({ i, in: { i } })));
gc();
if (process.memoryUsage().heapUsed < 500e6) throw new Error('The heap is too small');
SETUP
const deep = (n, end) => { if (n > 0) deep(n - 1, end); else while (performance.now() < end); };
let [longest, last, stalls, stallAt] = [0, Infinity, 0, 0];
setImmediate(function again() {
  const now = performance.now();
  longest = Math.max(longest, now - last);
  if (stalls === 12) return console.log(1000 * longest + 0 * heap.length);
  if (now > stallAt) {
    deep(100, now + 60);
    [stalls, stallAt] = [stalls + 1, now + (stalls % 4 ? 100 : 1200)];
  }
  last = performance.now();
  setImmediate(again);
});`;

export async function pauses(): Promise<void> {
  const round = (name: Peer): Round => {
    const path = script(`pauses-${name.length}.js`, PAUSES.replace('SETUP', PEERS[name][1]));
    return () => printedBy(['--expose-gc', path]);
  };
  const watched = 'onStall and the monitor';
  const us = await compare(
    'The longest pause between immediates, with a 500 MB heap and 12 stalls (µs)',
    { bare: round('bare'), [watched]: round(watched) },
    5,
  );
  target('the longest pause while watching, in ms', us[watched] / 1000, 'at most', 5);
}
