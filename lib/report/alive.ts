// What keeps a loop alive, in words.

import { packageOf } from '../child/launchers';
import { withCommas } from '../common/count';
import type { KeptAlive } from '../inside/alive';
import { siteName } from './ending';
import { duration } from './units';

/** By Node's name for the owner, or else libuv's for the type: what it is, and how to let it go. */
const KINDS: Record<string, [noun: string, remedy: string]> = {
  Timeout: ['timer', 'clear it, or unref() it'],
  Immediate: ['immediate', 'stop scheduling the next one'],
  TCPSERVERWRAP: ['server', 'close() it'],
  PIPESERVERWRAP: ['server', 'close() it'],
  TCPWRAP: ['socket', 'end() or destroy() it, or close the client or pool that has it'],
  PIPEWRAP: ['pipe', 'destroy() it, or end the process at its other end'],
  TTYWRAP: ['terminal', 'pause() stdin, or close() its readline interface'],
  UDPWRAP: ['UDP socket', 'close() it'],
  FSEVENTWRAP: ['file watcher', 'close() it'],
  STATWATCHER: ['file poller', 'call unwatchFile()'],
  PROCESSWRAP: ['child process', 'kill() it, or unref() it'],
  MESSAGEPORT: ['message port', 'close() it, or remove its listener'],
  WORKER: ['worker', 'terminate() it, or unref() it'],
};

export function nounOf({ resource, type }: KeptAlive): string {
  return KINDS[resource ?? '']?.[0] ?? (type === 'request' ? type : `${type} handle`);
}

export function remedyOf({ resource }: KeptAlive): string | undefined {
  return KINDS[resource ?? '']?.[1];
}

export function countedNoun(each: KeptAlive): string {
  return `${each.count > 1 ? `${withCommas(each.count)} × ` : ''}${nounOf(each)}`;
}

/** Its detail, with times in the units that suit them. */
export function detailOf({ detail, type }: KeptAlive): string {
  if (type !== 'timer') return detail;
  return detail.replace(/(\d+) ms/g, (whole, digits) => {
    const minutes = Number(digits) / 60_000;
    if (minutes >= 2)
      return minutes < 120 ? `${Math.round(minutes)} min` : `${Math.round(minutes / 60)} h`;
    return Number(digits) < 1000 ? whole : duration(Number(digits) * 1e6);
  });
}

/** Such as "app.js:4 in connect, through pg". */
export function makerOf({ site, dependency }: Pick<KeptAlive, 'site' | 'dependency'>): string {
  const place = site ?? dependency;
  if (place === null) return '';
  const within = place.name === '(anonymous)' ? '' : ` in ${place.name}`;
  const through = site && dependency && packageOf(dependency.file);
  return `${siteName(place)}${within}${through ? `, through ${through}` : ''}`;
}
