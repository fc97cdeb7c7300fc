// In the child: sees how the process ends, as far as JavaScript can.
import { inspect } from 'node:util';
import { takeStack } from '../loop/engine';
import { authorOf } from './code';
import { callerIn, type Site, toSite } from './sites';
import { SourceMaps, toPath } from './source-maps';

export interface SeenEnding {
  reason: 'drained' | 'exit' | 'exception';
  site: Site | null;
  /** For an exception, its first line. */
  error?: string;
  /** The code that the program chose. An exception that a handler may yet survive has none. */
  exitCode?: number;
}

const LONGEST_ERROR = 500;

/** The user's first line in an error's stack, or else a dependency's. */
function siteOfError(stack: string): Site | null {
  // Node puts the place of a syntax error above the message.
  const pattern = /^ +at (?:async )?(?:(.+?) \()?(.+?):(\d+):(\d+)\)?$|^(\/.+|file:.+):(\d+)$/gm;
  const sites = [...stack.matchAll(pattern)].map(([, name, file, line, column, at, atLine]) => {
    const place = {
      name:
        name?.replace(/^Object\.|^Timeout\.| \[as .*/g, '').replace('<anonymous>', '(anonymous)') ??
        '(anonymous)',
      file: `${file ?? at}`,
      line: Number(line ?? atLine),
    };
    const mapped = SourceMaps.isAppliedByNode(place.file);
    return mapped ? { ...place, file: toPath(place.file) } : toSite(place, Number(column ?? 1));
  });
  const by = (author: string): Site | undefined =>
    sites.find(({ file }) => authorOf(file) === author);
  return by('user') ?? by('dependency') ?? null;
}

function describeException(thrown: unknown): SeenEnding {
  try {
    const { stack, name, message } = Object(thrown) as Partial<Error>;
    const text = typeof message === 'string' ? `${name}: ${message}` : inspect(thrown);
    const site = typeof stack === 'string' ? siteOfError(stack) : null;
    return { reason: 'exception', site, error: text.split('\n')[0]?.slice(0, LONGEST_ERROR) };
  } catch {
    return { reason: 'exception', site: null }; // its getters threw
  }
}

/** Calls `report` at each uncaught exception and at exit. The last call is the one that holds. */
export function watchEnding(report: (ending: SeenEnding) => void): void {
  let exception: SeenEnding | undefined;
  // If the program's own handler throws too, the process ends with no `exit` event.
  process.on('uncaughtExceptionMonitor', (thrown) => {
    exception = describeException(thrown);
    report(exception);
  });
  // Node puts its own code for an unsettled await in place of this, before `exit` or during it.
  let drainedWith = 0;
  process.on('beforeExit', (code) => {
    drainedWith = Number(code);
  });
  process.on('exit', (code) => {
    const exitCode = Number(code);
    const frames = takeStack(100);
    const isIn = (module: string) => (frame: NodeJS.CallSite) =>
      frame.getFileName() === `node:internal/process/${module}`;
    const exit = frames.findIndex(isIn('per_thread'));
    if (exit >= 0) {
      const { site, dependency } = callerIn(frames.slice(exit));
      report({ reason: 'exit', site: site ?? dependency, exitCode });
    } else if (exception && frames.some(isIn('execution'))) {
      report({ ...exception, exitCode });
    } else {
      report({ reason: 'drained', site: null, exitCode: drainedWith });
    }
  });
}
