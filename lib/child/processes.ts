// What Linux's /proc says of other processes. Any of them may end while it is being read, or be
// another user's.

import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { attempt } from '../common/attempt';
import { fromPairs } from './environment';
import { isNodeName } from './program';

export const HAS_PROC: boolean = existsSync('/proc/thread-self/children');

function readText(pid: number, name: string): string | undefined {
  return attempt(() => readFileSync(`/proc/${pid}/${name}`, 'utf8'));
}

export function descendants(pid: number): number[] {
  return (attempt(() => readdirSync(`/proc/${pid}/task`)) ?? [])
    .flatMap((task) => readText(pid, `task/${task}/children`)?.match(/\d+/g) ?? [])
    .flatMap((child) => [Number(child), ...descendants(Number(child))]);
}

/** The kernel's flag for a process that has been forked and has not executed anything since. */
const FORKED_ONLY = 0x40;

/** `undefined` once it has ended, even if it has yet to be collected. */
export function statusOf(pid: number): { group: number; forkedOnly: boolean } | undefined {
  // The name, which is in brackets, may have anything in it.
  const [state, , group, , , , flags] = readText(pid, 'stat')?.split(') ').at(-1)?.split(' ') ?? [];
  if (state === undefined || state === 'Z') return undefined;
  return { group: Number(group), forkedOnly: (Number(flags) & FORKED_ONLY) !== 0 };
}

/** A negative `pid` is a process group. Returns whether there was anything to signal. */
export function signalProcess(pid: number, signal: NodeJS.Signals | 0): boolean {
  return attempt(() => process.kill(pid, signal)) ?? false;
}

export function isRunning(pid: number): boolean {
  return HAS_PROC && pid > 0 ? statusOf(pid) !== undefined : signalProcess(pid, 0);
}

/** What a process was started with, if it is a Node. */
export function describeNode(pid: number): { argv: string[]; env: NodeJS.ProcessEnv } | undefined {
  // A process that has just been forked from a Node looks like one until it executes its program.
  if (statusOf(pid)?.forkedOnly !== false) return undefined;
  if (!isNodeName(attempt(() => readlinkSync(`/proc/${pid}/exe`)) ?? '')) return undefined;
  // Both are empty for a moment as it starts, and again as it ends.
  const started = readText(pid, 'cmdline');
  const environment = readText(pid, 'environ');
  const line = started && readText(pid, 'cmdline');
  if (!line || environment === undefined) return undefined;
  return { argv: line.split('\0'), env: fromPairs(environment.split('\0')) };
}
