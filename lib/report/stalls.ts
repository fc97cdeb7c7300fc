// A profile's stalls, in words. Both the terminal and the page use them.
import type { StackFrame } from '../inside/stalls/frames';
import type { Stall } from '../inside/stalls/stalls';
import { nearPath } from './cast';
import { duration, percent } from './units';

/** A collector's smaller share is not worth a mention. */
const NOTABLE_GC_SHARE = 0.1;

const roughly = (share: number): string => percent(Math.round(100 * share) / 100);

export function causeOf({ cause, longestCallbackNs, stuck, gcShare }: Stall): string {
  const longest =
    longestCallbackNs > 0 ? `, none seen to run for over ${duration(longestCallbackNs)}` : '';
  const causes = {
    'one callback': 'one slow callback',
    'many callbacks': `many callbacks${longest}`,
    ticks: 'a chain of process.nextTick callbacks starved the loop',
    'one promise job': 'one slow promise job',
    'promise jobs': 'a chain of promise jobs starved the loop',
    'garbage collection': `garbage collection took ${roughly(gcShare)} of it`,
    unknown: 'cause not seen',
  };
  const collected = cause !== 'garbage collection' && gcShare >= NOTABLE_GC_SHARE;
  const collector = collected ? `; garbage collection took ${roughly(gcShare)} of it` : '';
  return `${causes[cause]}${collector}${stuck ? '; stuck there when it was stopped' : ''}`;
}

export function placeOf({ file, line, hotLine, calling }: StackFrame): string {
  if (file === '') return '';
  const hot = hotLine === null || hotLine === line ? '' : `, hottest at line ${hotLine}`;
  return `${nearPath(file)}:${line}${hot}${calling ? `, in ${calling}` : ''}`;
}

/** The name that a stall goes by. */
export function culpritOf({ site, frames: [hottest] }: Pick<Stall, 'site' | 'frames'>): string {
  return site?.name ?? hottest?.package ?? hottest?.name ?? '';
}

/**
 * A share, a name and a place for each function. A dependency has one row, for its hottest function.
 * The user's own function is among them however few are asked for.
 */
export function frameRows(
  { site, frames }: Pick<Stall, 'site' | 'frames'>,
  most: number,
): string[][] {
  const folded = frames.filter(
    (frame) => !frame.package || frame === frames.find((each) => each.package === frame.package),
  );
  const own = folded.find(
    ({ name, file, line }) => name === site?.name && file === site.file && line === site.line,
  );
  const others = folded.filter((frame) => frame !== own).slice(0, most - (own ? 1 : 0));
  return folded
    .filter((frame) => frame === own || others.includes(frame))
    .map((frame) => {
      if (!frame.package) return [roughly(frame.total), frame.name, placeOf(frame)];
      const inPackage = frames.filter((each) => each.package === frame.package);
      const share = Math.max(
        frame.total,
        inPackage.reduce((sum, { self }) => sum + self, 0),
      );
      const file = frame.file.slice(frame.file.lastIndexOf(`/${frame.package}/`) + 1);
      return [
        roughly(Math.min(1, share)),
        `[${frame.package}]`,
        `${frame.name}, ${placeOf({ ...frame, file, hotLine: null })}`,
      ];
    });
}
