import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { BARE_ENV, CLI, compare, ROOT, type Round, script, target } from './measure';

/** What each peer is switched on with: Node's flags, and a line of code. */
const PEERS = {
  bare: [[], ''],
  'host.monitor()': [[], `require(${JSON.stringify(ROOT)}).host.monitor();`],
  monitorEventLoopDelay: [[], "require('node:perf_hooks').monitorEventLoopDelay().enable();"],
  '@datadog/native-metrics': [[], "require('@datadog/native-metrics').start();"],
  'trace events': [
    ['--trace-event-categories', 'node.environment', '--trace-event-file-pattern', 'trace.log'],
    '',
  ],
  'blocked-at': [[], "require('blocked-at')(() => {}, { threshold: 50 });"],
  '--cpu-prof': [['--cpu-prof', '--cpu-prof-name', 'cpu.json'], ''],
  'uvscope profile': [[CLI, 'profile'], ''],
} satisfies Record<string, [string[], string]>;

type Peer = keyof typeof PEERS;

function contenders<Name extends Peer>(
  names: Name[],
  body: string,
  round: (args: string[]) => ReturnType<Round>,
): Record<Name, Round> {
  const entries = names.map((name, i) => {
    const [flags, setup] = PEERS[name];
    return [name, () => round([...flags, script(`peer-${i}.js`, `${setup}\n${body}`)])];
  });
  return Object.fromEntries(entries);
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
  const run = (args: string[]): number =>
    Number(
      execFileSync(process.execPath, args, { cwd: __dirname, env: BARE_ENV, encoding: 'utf8' }),
    );
  const ns = await compare(
    "One iteration of Node's loop, each in a fresh process (ns)",
    contenders([...names], CHAIN, run),
  );
  const added = (name: keyof typeof ns): number => ns[name] - ns.bare;
  target(
    'added by trace events / by the monitor',
    added('trace events') / added('host.monitor()'),
    'at least',
    25,
  );
}

const SERVER = `
const app = require('fastify')();
app.get('/', async () => ({ hello: 'world' }));
process.on('SIGINT', () => process.exit());
app.listen({ host: '127.0.0.1', port: 0 }).then((url) => console.log(url));`;

async function requestsPerSecond(args: string[]): Promise<number> {
  const server = spawn(process.execPath, args, {
    cwd: __dirname,
    env: BARE_ENV,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const url = String((await once(server.stdout, 'data'))[0]).trim();
  const load = (seconds: number): string =>
    execFileSync('wrk', ['-t1', '-c32', `-d${seconds}s`, url], { encoding: 'utf8' });
  load(1); // to warm up
  const report = load(2);
  server.kill('SIGINT');
  await once(server, 'close');
  return Number(/Requests\/sec:\s*([\d.]+)/.exec(report)?.[1]);
}

export async function http(): Promise<void> {
  const names = ['bare', 'host.monitor()', 'uvscope profile', '--cpu-prof', 'blocked-at'] as const;
  const rate = await compare(
    'Fastify under wrk on loopback (requests a second)',
    contenders([...names], SERVER, requestsPerSecond),
    5,
  );
  const least = Number((1 - Math.max(0.01, rate.noise)).toFixed(3));
  target(
    'monitor / bare, to 1% or the noise',
    rate['host.monitor()'] / rate.bare,
    'at least',
    least,
  );
  target('profile / bare', rate['uvscope profile'] / rate.bare, 'at least', 0.9);
}
