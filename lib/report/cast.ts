// Who took part in a run, in words.

import { basename, isAbsolute, relative } from 'node:path';
import { packageOf } from '../child/launchers';
import type { Unwatched } from '../child/messages';
import type { Cast, Thread } from '../child/roster';
import { withCommas } from '../common/count';
import { shellWord } from '../common/shell';
import type { ThreadId } from '../common/thread';
import { counted } from './units';

/** A path from the working directory, if the file is below that. */
export function nearPath(file: string): string {
  const near = isAbsolute(file) ? relative('.', file) : file;
  return near.startsWith('..') ? file : near;
}

/** A script's name, or a command with its arguments. */
export function titleOf({ script, args }: { script: string; args: readonly string[] }): string {
  const line = [script, ...args.map(shellWord)].join(' ');
  return line.length > 100 ? `${line.slice(0, 99)}…` : line;
}

export function scriptName({ script, launcher }: Thread): string {
  const installed = packageOf(script);
  if (installed === undefined) return nearPath(script);
  return launcher ? installed : `${installed}'s ${basename(script)}`;
}

/** Such as "process 41, thread 2 (resize.js)". */
export function threadName(id: ThreadId, threads: readonly Thread[]): string {
  const thread = threads.findLast(
    ({ pid, threadId }) => pid === id.pid && threadId === id.threadId,
  );
  const place = `process ${id.pid}${id.threadId === 0 ? '' : `, thread ${id.threadId}`}`;
  return thread ? `${place} (${scriptName(thread)})` : place;
}

export function programThreads<Each extends Thread>({ threads }: Cast<Each>): Each[] {
  return threads.filter(({ launcher }) => !launcher);
}

/** Such as " in process 41 (app.js)". It is empty if the program had only one thread. */
export function inThread(id: ThreadId, cast: Cast): string {
  return programThreads(cast).length > 1 ? ` in ${threadName(id, cast.threads)}` : '';
}

/** The first few of a list, and how many more it has. */
export function listSome(items: readonly string[], most: number, separator: string = ', '): string {
  const more = items.length > most ? ` and ${withCommas(items.length - most)} more` : '';
  return items.slice(0, most).join(separator) + more;
}

export function unwatchedNotes(unwatched: readonly Unwatched[]): string[] {
  const byReason = new Map<string, string[]>();
  for (const { pid, reason } of unwatched) {
    if (!byReason.has(reason)) byReason.set(reason, []);
    byReason.get(reason)?.push(pid > 0 ? String(pid) : '(unknown)');
  }
  return [...byReason].map(([reason, pids]) => {
    const who =
      pids.length === 1 ? `Process ${pids[0]} was` : `Processes ${listSome(pids, 5)} were`;
    return `${who} not watched: ${reason}.`;
  });
}

/** What a reader must know of the threads that a report does not cover. */
export function castNotes(result: Cast & { script: string }): string[] {
  const { threads, unwatched, unlisted, script } = result;
  const launchers = [...new Set(threads.map(scriptName))].join(' and ');
  const nobody =
    threads.length === 0
      ? `'${script}' started no Node, so there was no event loop to watch.`
      : `No Node ran but ${launchers}, which only starts programs, so there was no event loop to watch.`;
  return [
    ...(programThreads(result).length + unwatched.length === 0 ? [nobody] : []),
    ...unwatchedNotes(unwatched),
    ...(unlisted.unwatched > 0
      ? [`${counted(unlisted.unwatched, 'more Node')} went unwatched.`]
      : []),
    ...(unlisted.threads > 0
      ? [`${counted(unlisted.threads, 'later thread')} did not fit in the list of threads.`]
      : []),
  ];
}
