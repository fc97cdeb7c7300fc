// What the stack says of who is asking Node for something.
import { rememberingUpTo } from '../common/remember';
import { ROOT } from '../common/root';
import { fingerprintStack, takeStack } from '../loop/engine';
import { authorOf } from './code';
import { lineByFormatter } from './runner-maps';
import { type Site, SourceMaps, toPath } from './source-maps';

export type { Site };

export interface Caller {
  /** The function of Node's that was called from outside Node, or '' if there is none on the stack. */
  api: string;
  /** The innermost line of the user's own. */
  site: Site | null;
  /** The line of a dependency's that called Node, if one did. */
  dependency: Site | null;
  /** Whether Node is making `process.stdout` or `process.stderr`, which never wait for anything. */
  makingOutput: boolean;
}

const MAX_FRAMES = 100;
/** Fingerprints change at each full collection, so most of those in a full table are stale. */
const remember = rememberingUpTo(20_000);

const maps = new SourceMaps();
/** By file, line and column, so that each place has one object. */
const sites = new Map<string, Site>();
const callers = new Map<number, Caller>();

/** `column` counts from 1, as in a stack trace. */
export function toSite(place: Site, column: number, frame?: NodeJS.CallSite): Site {
  const key = `${place.file} ${place.line} ${column}`;
  const known = sites.get(key);
  if (known) return known;
  const site = maps.site(place, column - 1);
  const line = frame && !maps.has(place.file) && lineByFormatter(frame, place.line, column);
  return remember(sites, key, line ? { ...site, line } : site);
}

const fileOf = (frame: NodeJS.CallSite): string => frame.getFileName() ?? '';

function placeOf(frame: NodeJS.CallSite): Site {
  const name = frame.getFunctionName() || '(anonymous)';
  return { name, file: fileOf(frame), line: frame.getLineNumber() ?? 0 };
}

/** Reads a stack, innermost frame first. */
export function callerIn(frames: readonly NodeJS.CallSite[]): Caller {
  const caller: Caller = { api: '', site: null, dependency: null, makingOutput: false };
  let api = '';
  for (const frame of frames) {
    const file = fileOf(frame);
    const author = authorOf(toPath(file));
    if (author === 'node' && caller.dependency === null) {
      const name = frame.getFunctionName()?.split('.').at(-1) ?? '';
      caller.makingOutput ||= name === 'getStdout' || name === 'getStderr';
      // These stand between a function and its caller: `util.promisify`, and this very hook.
      // And zlib's `create` functions have only the name of a property's field.
      if (name && name !== 'value' && !/^node:internal\/(util|async_hooks)$/.test(file)) api = name;
    }
    if (author === 'node' || author === 'none') continue;
    // A bundle has the code of its dependencies in it, which only its map can tell apart.
    const site =
      author === 'user' ? toSite(placeOf(frame), frame.getColumnNumber() ?? 1, frame) : undefined;
    if (site && authorOf(site.file) === 'user') return { ...caller, api, site };
    caller.dependency ??= site ?? { ...placeOf(frame), file: toPath(file) };
  }
  return caller.dependency ? { ...caller, api } : caller;
}

/** The stack, from the first frame that is not of uvscope's own hooks. */
function stackOutside(): NodeJS.CallSite[] {
  const frames = takeStack(MAX_FRAMES);
  const first = frames.findIndex(
    (frame) => fileOf(frame) !== '' && !fileOf(frame).startsWith(`${ROOT}/dist/`),
  );
  return first < 0 ? [] : frames.slice(first);
}

/** Who is calling now. It is quick for a stack that has been seen before, and holds on to no object. */
export function caller(): Caller {
  const fingerprint = fingerprintStack();
  const known = callers.get(fingerprint);
  if (known) return known;
  const found = callerIn(stackOutside().filter((frame) => !frame.isAsync()));
  return fingerprint === 0 ? found : remember(callers, fingerprint, found);
}

/** The user's line that is awaiting the running promise job, if one is. It is slow. */
export function awaitingSite(): Site | null {
  return callerIn(takeStack(MAX_FRAMES).filter((frame) => frame.isAsync())).site;
}
