import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { constants } from 'node:os';
import { join, resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { isatty } from 'node:tty';
import { argumentError, codedError, systemError } from '../common/errors';
import { ROOT } from '../common/root';
import { checkOptions, checkPath, checkSignal } from '../common/validate';
import { AGENT_VARIABLE, type AgentMessage, CHANNEL_FD } from './inside';
import type { Runtime } from './runtime';

/** The options of every function that runs a user's script. */
export interface ScriptOptions {
  /** The script's arguments. */
  args?: readonly string[];
  /** Stops the work early. The result holds what there was. */
  signal?: AbortSignal | undefined;
}

export interface Script {
  path: string;
  args: readonly string[];
}

/** Checks the common options, and that Node would find the script. */
export function findScript(script: string, options: ScriptOptions): Script & { entry: string } {
  checkPath('script', script);
  checkOptions(options);
  checkSignal(options.signal);
  const { args = [] } = options;
  if (!Array.isArray(args) || args.some((arg) => typeof arg !== 'string' || arg.includes('\0'))) {
    throw argumentError('type', 'args', 'an array of strings', args);
  }
  const path = resolve(script);
  try {
    return { path, args, entry: require.resolve(path) };
  } catch (cause) {
    const message = `Cannot find the script '${script}'`;
    throw codedError('ERR_UVSCOPE_SCRIPT_NOT_FOUND', message, Error, { cause });
  }
}

/**
 * An experiment's `agent.ts`, which is loaded before the script and reads `config` with
 * `agentConfig()`. Each is bundled into one file, since loading modules is most of its cost.
 */
export interface Agent {
  experiment: string;
  config: unknown;
  /** Whether it also goes into the script's workers and child Nodes. */
  spreads?: boolean;
}

/** Takes a stream's data. While a promise that it returns is pending, the child is made to wait. */
export type Reader = (chunk: Buffer) => unknown;

export interface Launch {
  runtime: Runtime;
  script: Script;
  agent?: Agent | undefined;
  /** With `job`, a child that has our terminal as stdin also gets that terminal's signals. */
  stdin?: 'job' | 'inherit' | 'ignore';
  stdout: Reader | 'inherit' | 'ignore' | number;
  stderr: Reader | 'inherit' | 'ignore';
  /** Reads a socket that the child has as `CHANNEL_FD`. */
  channel?: Reader;
}

export interface Ending {
  /** `null` if a signal ended it. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
}

/** How long a finished child's pipes are left open for a process that it left behind. */
const QUIET_MS = 200;

/** The one way that uvscope starts a Node. */
export class Child {
  /** Settles when it has exited and all its output has been read. */
  readonly ended: Promise<Ending>;
  /** Whether it is in the terminal's job with us, and so gets Ctrl-C by itself. */
  readonly sharesTerminal: boolean;
  readonly #process: ChildProcess;

  constructor({ runtime, script, agent, stdin = 'ignore', stdout, stderr, channel }: Launch) {
    const env = { ...process.env };
    const flags: string[] = [];
    if (agent) {
      const path = join(ROOT, 'dist', agent.experiment, 'agent.js');
      const message: AgentMessage = { config: agent.config, spreads: agent.spreads ?? false };
      env[AGENT_VARIABLE] = JSON.stringify(message);
      // `--import` would change how the script's entry file is loaded.
      if (agent.spreads)
        env.NODE_OPTIONS = `--require ${JSON.stringify(path)} ${env.NODE_OPTIONS ?? ''}`;
      else flags.push('--require', path);
    }
    this.sharesTerminal = stdin === 'job' && isatty(0);
    const outputs = channel ? [stdout, stderr, channel] : [stdout, stderr];
    this.#process = spawn(runtime.path, [...flags, script.path, ...script.args], {
      env,
      stdio: [
        stdin === 'job' ? 'inherit' : stdin,
        ...outputs.map((output) => (typeof output === 'function' ? 'pipe' : output)),
      ],
      detached: !this.sharesTerminal,
    });
    const exited = once(this.#process, 'exit');
    const reading = outputs.map((output, i) =>
      typeof output === 'function'
        ? read(this.#process.stdio[i + 1] as Readable, output, exited)
        : undefined,
    );
    this.ended = Promise.all([exited, ...reading]).then(
      ([[exitCode, signal]]) => ({ exitCode, signal }),
      (error) => {
        this.destroy();
        throw error;
      },
    );
  }

  get pid(): number {
    return this.#process.pid as number;
  }

  /** Writes to the channel, if the child is still there. */
  send(text: string): void {
    const channel = this.#process.stdio[CHANNEL_FD] as Writable;
    if (channel.writable) channel.write(text);
  }

  closeStdout(): void {
    this.#process.stdout?.destroy(systemError(-constants.errno.EPIPE, 'read'));
  }

  kill(signal: NodeJS.Signals): void {
    this.#process.kill(signal);
  }

  /** Ends it and all that it started, even what has left its process group. */
  destroy(): void {
    const running = this.#process.exitCode === null && this.#process.signalCode === null;
    const strays = running ? descendants(this.pid) : [];
    this.killAll('SIGKILL');
    for (const pid of strays) {
      try {
        process.kill(pid, 'SIGKILL');
      } catch {} // it went with the group
    }
  }

  /** Signals its children too, as a terminal does. */
  killAll(signal: NodeJS.Signals): void {
    try {
      process.kill(-this.pid, signal);
    } catch {
      this.kill(signal); // it has no group of its own, or that is gone
    }
  }
}

/** On Linux; elsewhere the process group must do. */
function descendants(pid: number): number[] {
  try {
    return readdirSync(`/proc/${pid}/task`)
      .flatMap(
        (task) => readFileSync(`/proc/${pid}/task/${task}/children`, 'utf8').match(/\d+/g) ?? [],
      )
      .flatMap((child) => [Number(child), ...descendants(Number(child))]);
  } catch {
    return [];
  }
}

async function read(stream: Readable, reader: Reader, exited: Promise<unknown>): Promise<void> {
  let busy = false;
  let chunks = 0;
  let abandoned = false;
  let watch: NodeJS.Timeout | undefined;
  const abandonWhenQuiet = (): void => {
    if (stream.destroyed) return;
    const seen = chunks;
    // The immediate lets poll deliver what arrived while this process was held up.
    watch = setTimeout(setImmediate, QUIET_MS, () => {
      abandoned = !busy && chunks === seen;
      if (abandoned) stream.destroy();
      else abandonWhenQuiet();
    });
  };
  exited.then(abandonWhenQuiet, () => stream.destroy());
  try {
    for await (const chunk of stream) {
      busy = true;
      await reader(chunk);
      busy = false;
      chunks++;
    }
  } catch (error) {
    // A child that exits with our message unread resets the socket.
    const gone = ['ECONNRESET', 'EPIPE'].includes((error as NodeJS.ErrnoException).code ?? '');
    if (busy || !(abandoned || gone)) throw error;
  } finally {
    clearTimeout(watch);
  }
}
