// Where an output may be written. A mistyped command must never cost the user a file.

import {
  accessSync,
  constants,
  fstatSync,
  lstatSync,
  readlinkSync,
  realpathSync,
  type Stats,
  statSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { readOpening } from '../common/opening';

/** For each kind of output, its name and how every release has begun one. */
const KINDS = {
  json: {
    noun: 'result',
    // A trace's lines come first, as they are streamed. The first may be longer than what is read.
    opening:
      /^\{\s*"formatVersion": ?\d+,\s*"node": ?"[^"]*",\s*"libuv":|^\{"lines":\[\n(\],\n"formatVersion":|\{"text":"([^"\\]|\\.)*(","phase":"\w+","iteration":\d+,"via":|\\?$))/,
  },
  html: { noun: 'page', opening: /^<!doctype html>\n(<.*>\n){4}<title>uvscope<\/title>\n/ },
  chromeTrace: {
    noun: 'Chrome trace',
    opening: /^\{"traceEvents":\[\{"ph":"M","pid":\d+,"tid":0,"ts":0,"name":"process_name"/,
  },
};

export type OutputKind = keyof typeof KINDS;
export const OUTPUT_KINDS = Object.keys(KINDS) as OutputKind[];

const OPENING_BYTES = 4096;

export function statIfThere(path: string): Stats | undefined {
  return statSync(path, { throwIfNoEntry: false });
}

export function isSameFile(a: Stats | undefined, b: Stats | undefined): boolean {
  return a !== undefined && a.ino === b?.ino && a.dev === b.dev;
}

/** Whether it is `-`, or another name for our stdout, such as /dev/stdout. */
export function isStdout(path: string): boolean {
  if (path === '-') return true;
  const stats = statIfThere(path);
  // Any number of outputs may go to /dev/null, and the report may go with them.
  return !stats?.isCharacterDevice() && isSameFile(stats, fstatSync(1));
}

/** The path with no links in it. The file need not exist, and so the last link may dangle. */
export function followLinks(path: string): string {
  const place = join(realpathSync.native(`${dirname(path)}/`), basename(path));
  const isLink = lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? followLinks(resolve(dirname(place), readlinkSync(place))) : place;
}

/** Why an output of this kind may not be put at `path`. Throws what the system throws. */
export function objection(path: string, kind: OutputKind): string | undefined {
  const existing = statIfThere(path);
  if (existing?.isDirectory() || path.endsWith('/') || path === '') return 'it is a directory';
  if (existing) accessSync(path, constants.W_OK);
  if (existing && !existing.isFile()) return undefined;
  // A file is replaced by renaming a complete one over it.
  accessSync(dirname(followLinks(path)), constants.W_OK);
  const { noun, opening: ours } = KINDS[kind];
  if (!existing?.size || ours.test(readOpening(path, OPENING_BYTES))) return undefined;
  return `it holds something other than a ${noun} of uvscope's. Choose another name, or delete it`;
}
