// Measures servers against each other to within 1%. The machine's speed drifts by a tenth over seconds,
// so they take turns in short slices, and each is suspended while it waits for its next.
import { type ChildProcess, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { BARE_ENV } from './measure';

const SLICES = 10;
const SLICE_MS = 200;
const WRK = ['-t1', '-c32', '--timeout', '1m'];

export const SERVER: string = `
const app = require('fastify')();
app.get('/', async () => ({ hello: 'world' }));
process.on('SIGINT', () => process.exit());
app.listen({ host: '127.0.0.1', port: 0 }).then((url) => console.log(process.pid, url));`;

interface Contender {
  command: ChildProcess;
  /** The server's own, which may be a child of the command's. */
  pid: number;
  load: ChildProcess & { stdout: NodeJS.ReadableStream };
  loadedMs: number;
}

async function slice(contender: Contender, ms: number): Promise<void> {
  const { pid, load } = contender;
  process.kill(pid, 'SIGCONT');
  const from = performance.now();
  load.kill('SIGCONT');
  await sleep(ms);
  load.kill('SIGSTOP');
  contender.loadedMs += performance.now() - from;
  await sleep(3); // for the requests that are under way
  process.kill(pid, 'SIGSTOP');
}

async function warmUp(args: string[]): Promise<Contender> {
  const command = spawn(process.execPath, args, {
    cwd: __dirname,
    env: BARE_ENV,
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const [pid, url = ''] = String((await once(command.stdout, 'data'))[0])
    .trim()
    .split(' ');
  execFileSync('wrk', [...WRK, '-d1s', url]);
  const contender = {
    command,
    pid: Number(pid),
    load: spawn('wrk', [...WRK, '-d1h', url]),
    loadedMs: 0,
  };
  await slice(contender, SLICE_MS);
  return contender;
}

/** Returns its requests a second. */
async function finish({ command, pid, load, loadedMs }: Contender): Promise<number> {
  load.kill('SIGCONT');
  await sleep(20); // wrk misses a signal that comes while it is suspended
  load.kill('SIGINT');
  const requests = Number(/(\d+) requests in/.exec(await text(load.stdout))?.[1]);
  process.kill(pid, 'SIGCONT');
  process.kill(pid, 'SIGINT');
  await once(command, 'close');
  return (1000 * requests) / loadedMs;
}

/** Starts a server with each of Node's argument lists, and returns their requests a second. */
export async function serveInTurns(servers: string[][]): Promise<number[]> {
  const contenders: Contender[] = [];
  for (const args of servers) contenders.push(await warmUp(args));
  for (let i = 0; i < SLICES; i++) for (const each of contenders) await slice(each, SLICE_MS);
  const rates: number[] = [];
  for (const each of contenders) rates.push(await finish(each));
  return rates;
}
