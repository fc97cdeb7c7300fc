import { execFileSync } from 'node:child_process';
import { BARE_ENV, CLI, compare, nodeMs, ROOT, type Round, script, target } from './measure';

/** What each tracker is switched on with: Node's arguments, and a line of code. */
const TRACKERS = {
  bare: [[], ''],
  'uvscope why': [[CLI, 'why'], ''],
  'host.onCallback()': [[], `require(${JSON.stringify(ROOT)}).host.onCallback(() => {});`],
  'why-is-node-running': [[], "await import('why-is-node-running');"],
} satisfies Record<string, [string[], string]>;

type Tracker = keyof typeof TRACKERS;

/** Prints the processor time, in nanoseconds, for each of the things that `body` counts. */
const program = (setup: string, body: string): string => `(async () => {
  ${setup}
  const measure = async (work) => {
    const before = process.cpuUsage();
    const count = await work();
    const { user, system } = process.cpuUsage(before);
    console.log((1000 * (user + system)) / count);
  };
  ${body}
})();`;

const timers = (count: number): string => `await measure(() => new Promise((resolve) => {
  let left = ${count};
  const fired = () => --left === 0 && resolve(${count});
  for (let i = 0; i < ${count}; i++) setTimeout(fired, 1 + (i % 50));
}));`;

const SERVER = `const app = require('fastify')();
  let requests = 0;
  app.get('/', async () => ({ requests: ++requests }));
  const url = await app.listen({ host: '127.0.0.1', port: 0 });
  const load = (seconds) => new Promise((resolve) => {
    requests = 0;
    require('node:child_process').execFile('wrk', ['-t1', '-c32', '-d' + seconds + 's', url], () => resolve(requests));
  });
  await load(1);
  await measure(() => load(2));
  await app.close();`;

async function track(title: string, body: string, judged: boolean): Promise<void> {
  const rounds = Object.entries(TRACKERS).map(([name, [args, setup]], i) => {
    const path = script(`tracker-${i}.js`, program(setup, body));
    const options = { cwd: __dirname, env: BARE_ENV, encoding: 'utf8' } as const;
    return [
      name,
      () => Number.parseFloat(execFileSync(process.execPath, [...args, path], options)),
    ];
  });
  const ns = await compare(title, Object.fromEntries(rounds) as Record<Tracker, Round>, 3);
  for (const name of judged ? (['uvscope why', 'host.onCallback()'] as const) : []) {
    const ratio = (ns[name] - ns.bare) / (ns['why-is-node-running'] - ns.bare);
    target(`added by ${name} / by why-is-node-running`, ratio, 'at most', 0.5);
  }
}

export async function origins(): Promise<void> {
  await track('Processor time for one of 1,000 timers (ns)', timers(1000), false);
  await track('Processor time for one of 1,000,000 timers (ns)', timers(1e6), true);
  await track('Processor time for a request to Fastify, under wrk (ns)', SERVER, true);
}

export async function callbacks(): Promise<void> {
  const chain = script(
    'chain.js',
    '(function again(left) { if (left) setImmediate(again, left - 1); })(Number(process.argv[2]));',
  );
  // A heap this small would not hold the larger run if anything were kept for each callback.
  const traced = (count: number) => (): Promise<number> =>
    nodeMs(
      '--max-old-space-size=48',
      CLI,
      'trace',
      '--callbacks',
      '--json',
      '/dev/null',
      chain,
      `${count}`,
    );
  const ms = await compare(
    'trace --callbacks --json, in a heap of 48 MB (ms)',
    {
      '100,000': traced(1e5),
      '1,000,000': traced(1e6),
      'the script, 1,000,000': () => nodeMs(chain, '1000000'),
    },
    3,
  );
  target('ten times the callbacks / the time', ms['1,000,000'] / ms['100,000'], 'at most', 12);
}
