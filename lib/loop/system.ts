// The system calls that starting and watching a program need, and that Node does not offer.
import { checkStatus, systemError } from '../common/errors';
import { addon } from './addon';
import { readStruct, STRUCTS, writeStruct } from './layout';

export type PipeEnds = Record<keyof typeof STRUCTS.PipeEnds.at, number>;
export type Stdio = Record<keyof typeof STRUCTS.Stdio.at, number>;
export type Launched = Record<keyof typeof STRUCTS.Launched.at, number>;

/** A real pipe. Node's own are sockets, which a program cannot open again as /dev/stdout. */
export function openPipe(): PipeEnds {
  const cells = new Float64Array(STRUCTS.PipeEnds.cells);
  checkStatus(addon.openPipe(cells), 'pipe');
  return readStruct(STRUCTS.PipeEnds, cells);
}

/**
 * A number for the file or pipe that `fd` is open on, the same in every process, or -1 if it is
 * closed. An agent must not use `fs.fstatSync` for this: after that has seen a pipe, Node's loader
 * stops resolving the links in the path of the script.
 */
export const fileId: (fd: number) => number = addon.fileId;

/** Blocks until the first `length` bytes are written. Returns false if they cannot be. */
export function writeAll(fd: number, bytes: Uint8Array, length: number = bytes.length): boolean {
  return addon.writeAll(fd, bytes, length) === 0;
}

export interface KeeperJob {
  file: string;
  /** The first is the program's name for itself. */
  argv: readonly string[];
  env: NodeJS.ProcessEnv;
  stdio: Stdio;
  /** Otherwise the program stays in this process's group. */
  ownSession: boolean;
  /** The files and then the folders that the keeper removes as it ends. */
  litter: readonly string[];
}

/** Starts a program under a keeper, which native/child/keeper.h describes. */
export function launch({ file, argv, env, stdio, ownSession, litter }: KeeperJob): Launched {
  const list = (strings: readonly string[]): string => strings.map((each) => `${each}\0`).join('');
  const pairs = Object.entries(env).flatMap(([name, value]) =>
    value === undefined ? [] : [`${name}=${value}`],
  );
  const launched = new Float64Array(STRUCTS.Launched.cells);
  const streams = writeStruct(STRUCTS.Stdio, stdio);
  const lists = [list(argv), list(pairs), list(litter)] as const;
  const status = addon.launch(file, ...lists, streams, ownSession, launched);
  if (status < 0) throw systemError(status, 'spawn', file);
  return readStruct(STRUCTS.Launched, launched);
}

/** Collects a keeper whose socket has closed. */
export const reap: (keeperPid: number) => void = addon.reap;

const nap = new Int32Array(new SharedArrayBuffer(4));

/** Blocks the thread without using the CPU. */
export function sleep(ms: number): void {
  Atomics.wait(nap, 0, 0, ms);
}
