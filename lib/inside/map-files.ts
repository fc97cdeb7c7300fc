// Finding a script's source map, and reading it.
import { readFileSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** A map that has been found, and not yet read. */
export interface MapFile {
  bytes: number;
  /** What its sources are relative to. */
  folder: string;
  read(): string;
  /** The generated code, if it is on disk. */
  code?: Buffer;
}

/** More than V8's longest string, which is what a map must be parsed from. */
const MAX_BYTES = 2 ** 29;
const COMMENT = /^\/\/[#@] sourceMappingURL=(.+?)\s*$/;
const COMMENT_OPENING = '//# '.length;

/** Throws for what is not a plain file, such as a pipe, whose reading might never end. */
export function sizeOf(path: string): number {
  const stats = statSync(path);
  if (!stats.isFile() || stats.size > MAX_BYTES) throw new Error(`${path} cannot be read`);
  return stats.size;
}

/** `reference` is a `data:` URL, or a URL or a path relative to `file`. Throws if there is no such map. */
export function mapAt(reference: string, file: string): MapFile {
  if (reference.startsWith('data:')) {
    const read = (): string =>
      String(Buffer.from(reference.slice(reference.indexOf(',') + 1), 'base64'));
    return { bytes: reference.length, folder: dirname(file), read };
  }
  const path = fileURLToPath(new URL(reference, pathToFileURL(file)));
  return { bytes: sizeOf(path), folder: dirname(path), read: () => readFileSync(path, 'utf8') };
}

/** `undefined` if the file names no map that is there. */
export function mapOnDisk(file: string): MapFile | undefined {
  try {
    sizeOf(file);
    const code = readFileSync(file);
    const from = code.lastIndexOf('sourceMappingURL=') - COMMENT_OPENING;
    if (from < 0) return undefined;
    const end = code.indexOf('\n', from);
    const reference = COMMENT.exec(code.toString('utf8', from, end < 0 ? undefined : end))?.[1];
    return reference === undefined ? undefined : { ...mapAt(reference, file), code };
  } catch {
    return undefined;
  }
}
