// The one way that uvscope starts a program.
import { EventEmitter } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { codedError, reasonOf } from '../common/errors';
import { ROOT } from '../common/root';
import { Census } from './census';
import { Channel } from './channel';
import { commandLine, type Target } from './command-line';
import { RunFolder } from './folder';
import { ProcessGroup } from './group';
import { type ExitStatus, Keeper } from './keeper';
import type { ControlMessage, Reach, Run } from './messages';
import { OutputPipe, type Reader } from './output';
import type { Program } from './program';
import { type Cast, type Peer, Roster } from './roster';

/** An experiment's agent.ts, which is loaded before the script of every thread in its reach. */
export interface AgentSetup {
  experiment: string;
  config: unknown;
  reach: Reach;
}

export function reachOf({ kind }: Program, children: boolean): Reach {
  return children ? 'all' : kind === 'script' ? 'none' : 'launchers';
}

/** A number is one of this process's descriptors. */
type Destination = Reader | number | 'ignore';

export interface Launch extends Target {
  agent?: AgentSetup | undefined;
  /** Gives it this process's stdin, and its place at the terminal if there is one. */
  foreground?: boolean;
  stdout: Destination;
  stderr: Destination;
}

/** Whether this process has a controlling terminal. */
function hasTerminal(): boolean {
  try {
    closeSync(openSync('/dev/tty', 'r'));
    return true;
  } catch {
    return false;
  }
}

function cannotStart({ name }: Program, cause: NodeJS.ErrnoException): Error {
  if (cause.syscall === undefined) return cause;
  const exhausted = ['EMFILE', 'ENFILE', 'EAGAIN', 'ENOMEM'].includes(cause.code ?? '');
  const advice = exhausted ? '. Run fewer at once with --jobs, or raise the limit with ulimit' : '';
  const message = `Cannot start '${name}': ${reasonOf(cause)}${advice}`;
  return codedError('ERR_UVSCOPE_CANNOT_START', message, Error, { cause });
}

/** A running program. It emits `hello` with each new `Peer`, and `message` with a message and its peer. */
export class Child extends EventEmitter {
  readonly roster: Roster = new Roster();
  readonly #launch: Launch;
  readonly #pipes: { stdout?: OutputPipe; stderr?: OutputPipe } = {};
  #folder: RunFolder | undefined;
  #channel: Channel<Peer> | undefined;
  #keeper: Keeper | undefined;
  #census: Census | undefined;
  /** Ends the run with an error, for a listener that cannot throw it. */
  fail: (error: unknown) => void = () => {};
  /** Its processes. This and `ended` are there by the time that `Child.run` hands the child over. */
  group!: ProcessGroup;
  /** Settles when it has exited, and all its output and its messages have been read. */
  ended!: Promise<ExitStatus>;

  /**
   * Starts a program, and calls `use` before any of its threads can say hello. Whatever is running
   * when `use` settles is killed if that failed, and is otherwise left alone.
   */
  static async run<T>(launch: Launch, use: (child: Child) => Promise<T>): Promise<T> {
    const child = new Child(launch);
    try {
      await child.#start().catch((error) => Promise.reject(cannotStart(launch.program, error)));
      const failed = new Promise<never>((_, reject) => {
        child.fail = reject;
      });
      return await Promise.race([use(child), failed]);
    } catch (error) {
      child.#keeper?.killAll();
      throw error;
    } finally {
      await child.#close();
    }
  }

  private constructor(launch: Launch) {
    super();
    this.#launch = launch;
  }

  /** Who took part. It ends the search for Nodes that have no agent. */
  cast(): Cast {
    const notes = this.#channel?.readNotes() ?? [];
    for (const note of notes)
      if (note.type === 'unwatched') this.roster.addUnwatched(note.unwatched);
    for (const each of this.#census?.end() ?? []) this.roster.addUnwatched(each);
    this.#census = undefined;
    return this.roster.cast(this.#launch.agent?.reach === 'all');
  }

  closeOutput(name: 'stdout' | 'stderr'): void {
    this.#pipes[name]?.close();
  }

  async #start(): Promise<void> {
    const { agent, foreground = false } = this.#launch;
    const folder = (): RunFolder => {
      this.#folder ??= new RunFolder();
      return this.#folder;
    };
    if (agent) await this.#openChannel(folder());
    const nothing = openSync('/dev/null', 'r+');
    try {
      const stdio = {
        input: foreground ? 0 : nothing,
        output: this.#descriptorFor('stdout') ?? nothing,
        errors: this.#descriptorFor('stderr') ?? nothing,
      };
      const run = agent && this.#describeRun(agent, folder());
      const { obstacle, ...line } = commandLine(this.#launch, run, folder);
      const ownSession = !(foreground && hasTerminal());
      const keeper = new Keeper({ ...line, stdio, ownSession, litter: this.#folder?.litter ?? [] });
      this.#keeper = keeper;
      this.group = new ProcessGroup(keeper, this.roster, !ownSession);
      if (obstacle) this.roster.addUnwatched({ pid: keeper.programPid, reason: obstacle });
      if (run?.reach === 'all') this.#census = new Census(keeper.pid, run, this.roster);
      this.ended = this.#readAll();
    } finally {
      closeSync(nothing);
    }
  }

  #descriptorFor(name: 'stdout' | 'stderr'): number | undefined {
    const destination = this.#launch[name];
    if (typeof destination !== 'function')
      return destination === 'ignore' ? undefined : destination;
    this.#pipes[name] = new OutputPipe(destination);
    return this.#pipes[name].writingEnd;
  }

  #describeRun(agent: AgentSetup, { channel, notes, shims }: RunFolder): Run {
    const { stdout, stderr } = this.#pipes;
    const pipes = { stdout: stdout?.id ?? null, stderr: stderr?.id ?? null };
    return {
      ...agent,
      preload: join(ROOT, 'dist', 'child', 'preload.js'),
      channel,
      notes,
      shims,
      pipes,
    };
  }

  #openChannel(folder: RunFolder): Promise<void> {
    this.#channel = new Channel<Peer>(folder, {
      onHello: (hello, connection) => {
        const peer = this.roster.add(hello, connection);
        connection.order('carryOn');
        this.emit('hello', peer);
        return peer;
      },
      onMessage: (message, peer) => {
        const control = message as ControlMessage;
        if (control.type === 'unwatched') this.roster.addUnwatched(control.unwatched);
        else if (control.type === 'spawning') this.#census?.expectProcess();
        else if (control.type === 'ending') peer.ending = control.ending;
        else this.emit('message', message, peer);
      },
      onClose: (peer) => this.roster.disconnect(peer),
      onError: (error) => this.fail(error),
    });
    return this.#channel.open();
  }

  async #readAll(): Promise<ExitStatus> {
    const { ended } = this.group;
    const reading = Object.values(this.#pipes).map((pipe) => pipe.read(ended));
    const [ending] = await Promise.all([ended, ...reading]);
    await this.#channel?.drain();
    return ending;
  }

  async #close(): Promise<void> {
    this.#census?.stop();
    this.#channel?.close();
    for (const pipe of Object.values(this.#pipes)) pipe.close();
    await this.#keeper?.dismiss();
    this.#folder?.remove();
  }
}
