// In the child: takes the agent into the processes and workers that this thread starts.
import { isAbsolute, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import threads, { type Worker, type WorkerOptions } from 'node:worker_threads';
import {
  addFollowedRun,
  addPreload,
  addRun,
  fromPairs,
  obstacle,
  type Spawning,
} from './environment';
import type { ControlMessage, Run } from './messages';
import { WORKER_SCRIPT_KEY } from './names';

type Env = NodeJS.ProcessEnv;
type Callable = (...args: unknown[]) => unknown;

/** Replaces a function with one that has its name and properties, and calls `around`. */
function wrap(
  owner: object,
  name: string,
  around: (call: Callable, args: unknown[], self: unknown) => unknown,
): void {
  const apply = (original: Callable, self: unknown, args: unknown[]): unknown =>
    around((...changed) => Reflect.apply(original, self, changed), args, self);
  Reflect.set(owner, name, new Proxy(Reflect.get(owner, name), { apply }));
}

/** Node takes the inherited properties of an `env` option too. */
function copyOf(env: Env): Env {
  const copy: Env = {};
  for (const name in env) copy[name] = env[name];
  return copy;
}

const isOptions = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export function followProcesses(run: Run, send: (message: ControlMessage) => void): void {
  const processes = require('node:child_process') as typeof import('node:child_process');

  /** Calls `spawn` with the agent added to `env`, unless that would break the process. */
  const start = <T>(
    spawning: Spawning,
    env: Env,
    spawn: () => T,
    pidOf: (result: T) => unknown,
  ): T => {
    const reason = obstacle(spawning, env);
    if (reason === undefined) addRun(env, run, spawning);
    send({ type: 'spawning' });
    const result = spawn();
    // Few of the programs that run as another user are Node. The census finds those that are.
    if (reason && spawning.uid === undefined)
      send({ type: 'unwatched', unwatched: { pid: Number(pidOf(result)) || 0, reason } });
    return result;
  };

  // Every asynchronous way of starting a process, `cluster.fork` too, comes to this method.
  wrap(processes.ChildProcess.prototype, 'spawn', (call, [given], child) => {
    const options = given as Omit<Spawning, 'words'> & { args?: string[]; envPairs?: string[] };
    if (!Array.isArray(options?.envPairs)) return call(given);
    const env = fromPairs(options.envPairs);
    const envPairs = (): string[] => Object.entries(env).map(([name, value]) => `${name}=${value}`);
    return start(
      { ...options, words: options.args ?? [] },
      env,
      () => call({ ...options, envPairs: envPairs() }),
      () => (child as { pid?: number }).pid,
    );
  });

  for (const name of ['spawnSync', 'execSync', 'execFileSync']) {
    wrap(processes, name, (call, args) => {
      const found = args.findIndex((arg, i) => i > 0 && isOptions(arg));
      const at = found > 0 ? found : args.findLastIndex((arg) => arg != null) + 1;
      const options = (args[at] ?? {}) as Omit<Spawning, 'words'> & { env?: Env };
      const [before, env] = [args.slice(0, at), copyOf(options.env || process.env)];
      return start(
        { ...options, words: before.flat() },
        env,
        () => (at === 0 ? call(...args) : call(...before, { ...options, env })),
        (result) => (result as { pid?: number } | null)?.pid,
      );
    });
  }
}

function scriptOf(source: unknown, options: WorkerOptions): string {
  const text = String(source);
  if (options.eval || text.startsWith('data:')) return '[eval]';
  if (source instanceof URL) return text.startsWith('file:') ? fileURLToPath(source) : text;
  return isAbsolute(text) ? text : resolve(text);
}

/** A worker inherits the preload, unless it is given an `execArgv` or an `env` of its own. */
function withPreload(options: WorkerOptions, run: Run): WorkerOptions {
  if (Array.isArray(options.execArgv)) {
    return { ...options, execArgv: [`--require=${run.preload}`, ...options.execArgv] };
  }
  if (!isOptions(options.env)) return options;
  const env = { ...(options.env as Env) };
  addPreload(env, run);
  return { ...options, env };
}

export function followWorkers(run: Run, onWorker: (worker: Worker) => void): void {
  addFollowedRun(run);
  const construct = (Original: typeof Worker, args: unknown[], target: Callable): Worker => {
    const [source, options = {}] = args as [unknown, WorkerOptions?];
    if (!isOptions(options)) return Reflect.construct(Original, args, target);
    threads.setEnvironmentData(WORKER_SCRIPT_KEY, scriptOf(source, options));
    const worker = Reflect.construct(Original, [source, withPreload(options, run)], target);
    onWorker(worker);
    return worker;
  };
  threads.Worker = new Proxy(threads.Worker, { construct } as ProxyHandler<typeof Worker>);
  threads.Worker.prototype.constructor = threads.Worker;
}
