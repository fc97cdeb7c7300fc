import { Socket } from 'node:net';
import { signalNamed } from '../common/signal';
import { ENUMS, readStruct, STRUCTS } from '../loop/layout';
import { type KeeperJob, launch, reap, writeAll } from '../loop/system';

/** What the system says of how a process ended. */
export interface ExitStatus {
  /** `null` if a signal ended it. */
  exitCode: number | null;
  signal: NodeJS.Signals | null;
}

function readStatus(bytes: Buffer): ExitStatus {
  const cells = new Float64Array(Uint8Array.from(bytes).buffer);
  const { exitCode, signal } = readStruct(STRUCTS.ExitStatus, cells);
  const name = signalNamed(signal);
  // A signal with no name gets the status that a shell would give.
  if (name === undefined) return { exitCode: signal === 0 ? exitCode : 128 + signal, signal: null };
  return { exitCode: null, signal: name };
}

/** A program, and the process that is its parent. native/child/keeper.h says why there is one. */
export class Keeper {
  /** The keeper's own. On Linux all of the program's descendants are below it. */
  readonly pid: number;
  readonly programPid: number;
  readonly exited: Promise<ExitStatus>;
  readonly #socket: Socket;
  readonly #descriptor: number;
  readonly #gone: Promise<void>;

  constructor(job: KeeperJob) {
    const { pid, keeperPid, descriptor } = launch(job);
    [this.pid, this.programPid, this.#descriptor] = [keeperPid, pid, descriptor];
    const socket = new Socket({ fd: descriptor }).on('error', () => {});
    this.#socket = socket;
    this.#gone = new Promise((resolve) => socket.on('close', () => resolve(reap(keeperPid))));
    this.exited = new Promise((resolve) => {
      socket.on('data', (bytes: Buffer) => resolve(readStatus(bytes)));
      // If the keeper is killed, so is the program.
      socket.on('close', () => resolve({ exitCode: null, signal: 'SIGKILL' }));
    });
  }

  /** Kills the program and all that it started, even what has left its process group. */
  killAll(): void {
    this.#order('killAll');
  }

  /** Settles once it has carried out its orders, removed the run's files and ended. */
  dismiss(): Promise<void> {
    this.#order('leaveRunning');
    return this.#gone;
  }

  #order(order: keyof typeof ENUMS.KeeperOrder): void {
    if (!this.#socket.destroyed)
      writeAll(this.#descriptor, Uint8Array.of(ENUMS.KeeperOrder[order]));
  }
}
