import { readFileSync } from 'node:fs';
import { findSourceMap, SourceMap, type SourceMapping } from 'node:module';
import { dirname, isAbsolute, resolve } from 'node:path';
import { unescape as decodeEscapes } from 'node:querystring';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** A line of a function. Lines count from 1. */
export interface Site {
  name: string;
  file: string;
  line: number;
}

export interface Location extends Site {
  hotLine: number | null;
}

interface Mapped {
  map: SourceMap;
  /** What the map's sources are relative to. */
  folder: string;
  /** The generated code, if it is on disk. */
  lines: string[];
}

/** A longer line is minified, and the profiler's line number says nothing about where in it. */
const LONGEST_PLAIN_LINE = 1000;

/** Turns a file URL into a path, and leaves anything else as it is. */
export function toPath(url: string): string {
  try {
    return url.startsWith('file:') ? fileURLToPath(url) : url;
  } catch {
    return url;
  }
}

/** `undefined` if the file has no map that can be read, in which case its own lines will do. */
function loadFromDisk(file: string): Mapped | undefined {
  try {
    const text = readFileSync(file, 'utf8');
    const reference = [...text.matchAll(/\/\/[#@] sourceMappingURL=(\S+)\s*$/gm)].at(-1)?.[1];
    if (reference === undefined) return undefined;
    const url = new URL(reference, pathToFileURL(file));
    const inline = url.protocol === 'data:';
    const json = inline
      ? Buffer.from(reference.slice(reference.indexOf(',') + 1), 'base64')
      : readFileSync(url);
    const payload = JSON.parse(String(json));
    const folder = dirname(inline ? file : fileURLToPath(url));
    return {
      map: new SourceMap(payload),
      folder: resolve(folder, toPath(payload.sourceRoot ?? '')),
      lines: text.split('\n'),
    };
  } catch {
    return undefined;
  }
}

/** The map that Node has for code that a loader, such as tsx, has compiled in this thread. */
function loadFromMemory(url: string): Mapped | undefined {
  try {
    const map = findSourceMap(url);
    return map && { map, folder: dirname(toPath(url)), lines: [] };
  } catch {
    return undefined;
  }
}

/** The mapping at a place, if its own line has one. Node would otherwise give an earlier line's. */
function mappingAt({ map }: Mapped, line: number, column: number): SourceMapping | undefined {
  const entry = map.findEntry(line - 1, column) as Partial<SourceMapping>;
  const found = entry.originalSource !== undefined && entry.generatedLine === line - 1;
  return found ? (entry as SourceMapping) : undefined;
}

/** A source that is not a file, such as `webpack://app/a.ts`, keeps its own name. */
function sourcePath({ folder }: Mapped, { originalSource }: SourceMapping): string {
  if (/^[a-z][\w+.-]*:/i.test(originalSource)) return toPath(originalSource);
  // It should be a relative URL, but many tools write a path, in which `#` and `%` are plain.
  return resolve(folder, decodeEscapes(originalSource));
}

/** Turns places in the running code into the author's. Columns count from 0, and a file may be a URL. */
export class SourceMaps {
  readonly #loaded = new Map<string, Mapped | undefined>();

  /** Whether Node has a map for this file, and so has applied it to the stacks of errors already. */
  static isAppliedByNode(url: string): boolean {
    return loadFromMemory(url) !== undefined;
  }

  has(url: string): boolean {
    return this.#load(url) !== undefined;
  }

  /** For a place within a function. */
  site({ name, file, line }: Site, column: number): Site {
    const mapped = this.#load(file);
    const entry = mapped && mappingAt(mapped, line, column);
    if (!mapped || !entry) return { name, file: toPath(file), line };
    return { name, file: sourcePath(mapped, entry), line: entry.originalLine + 1 };
  }

  /** For a function's declaration, and the line of it that was sampled most. */
  locate(place: Location, column: number): Location {
    const mapped = this.#load(place.file);
    const entry = mapped && mappingAt(mapped, place.line, column);
    if (!mapped || !entry) return { ...place, file: toPath(place.file) };

    const hotText = (place.hotLine !== null && mapped.lines[place.hotLine - 1]) || '';
    const usable = hotText !== '' && hotText.length <= LONGEST_PLAIN_LINE;
    const hot = usable ? mappingAt(mapped, place.hotLine as number, hotText.length) : undefined;
    // The nearest mapping has the author's name for the function only if it is at the function's name.
    const atName = mapped.lines[entry.generatedLine]?.startsWith(
      `${place.name}(`,
      entry.generatedColumn,
    );
    return {
      ...this.site(place, column),
      name: (atName && (entry as { name?: string }).name) || place.name,
      hotLine: hot?.originalSource === entry.originalSource ? hot.originalLine + 1 : null,
    };
  }

  #load(url: string): Mapped | undefined {
    const file = toPath(url);
    if (!this.#loaded.has(url) && isAbsolute(file)) {
      this.#loaded.set(url, loadFromMemory(url) ?? loadFromDisk(file));
    }
    return this.#loaded.get(url);
  }
}
