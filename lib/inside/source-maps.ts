import { findSourceMap, SourceMap, type SourceMapPayload, type SourceMapping } from 'node:module';
import { dirname, isAbsolute, resolve } from 'node:path';
import { unescape as decodeEscapes } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { attempt } from '../common/attempt';
import { rememberingUpTo } from '../common/remember';
import type { InlineMap } from '../loop/findings';
import { type MapFile, mapAt, mapOnDisk, sizeOf } from './map-files';

/** A line of a function. Lines count from 1. */
export interface Site {
  name: string;
  file: string;
  line: number;
}

export interface Location extends Site {
  hotLine: number | null;
}

/** A place in the running code. The column counts from 0, if it is known. */
export interface HotPlace {
  line: number;
  column: number | null;
}

interface Mapped {
  map: SourceMap;
  /** What each source's name begins with, and the folder that it is then relative to. */
  root: string;
  folder: string;
  /** The generated code, if it is on disk. */
  lines: string[];
}

/** A longer line is minified, and its number says nothing about where in it. */
const LONGEST_PLAIN_LINE = 1000;
/** A larger script is not opened just to see how large its map is. */
const QUICK_SCRIPT_BYTES = 1e6;
/** A program may make scripts without end. */
const remember = rememberingUpTo(10_000);

/** Turns a file URL into a path, and leaves anything else as it is. */
export function toPath(url: string): string {
  return (url.startsWith('file:') && attempt(() => fileURLToPath(url))) || url;
}

type Payload = SourceMapPayload & { sections?: { map: Payload }[] };

/** Node reads on past a last segment that has one field, and gives it the source of the one before. */
function terminated(payload: Payload): Payload {
  const sections = payload.sections?.map((section) => ({
    ...section,
    map: terminated(section.map),
  }));
  return sections
    ? { ...payload, sections }
    : { ...payload, mappings: payload.mappings.concat(';') };
}

function fromPayload(payload: Payload, folder: string, code?: Buffer): Mapped {
  const root = String(payload.sourceRoot ?? '').replace(/[^/]$/, '$&/');
  return {
    map: new SourceMap(terminated(payload)),
    root,
    folder,
    lines: code ? String(code).split('\n') : [],
  };
}

function parse({ read, folder, code }: MapFile): Mapped {
  return fromPayload(JSON.parse(read()), folder, code);
}

/** The map that Node has for code that a loader, such as tsx, has compiled in this thread. */
function nodesMap(url: string): SourceMap | undefined {
  return attempt(() => findSourceMap(url) ?? undefined);
}

/** The mapping at a place, if its own line has one. Node would otherwise give an earlier line's. */
function mappingAt({ map }: Mapped, line: number, column: number): SourceMapping | undefined {
  const entry = map.findEntry(line - 1, column) as SourceMapping;
  const hasSource = typeof entry.originalSource === 'string' && entry.originalLine >= 0;
  return hasSource && entry.generatedLine === line - 1 ? entry : undefined;
}

const HAS_SCHEME = /^[a-z][\w+.-]*:/i;

/** It should be a URL, but many tools write a path, in which `#` and `%` are plain. */
function sourcePath({ folder, root }: Mapped, { originalSource }: SourceMapping): string {
  const whole = HAS_SCHEME.test(originalSource) || isAbsolute(originalSource);
  const source = (whole ? originalSource : root + originalSource).replace(/^file:\/\//, '');
  // One that is not a file, such as `webpack://app/a.ts`, keeps its own name.
  return HAS_SCHEME.test(source) ? source : resolve(folder, decodeEscapes(source));
}

/** Turns places in the running code into the author's. Columns count from 0, and a file may be a URL. */
export class SourceMaps {
  readonly #loaded = new Map<string, Mapped | undefined>();
  readonly #learnt = new Map<string, string>();
  readonly #bytesOnDisk = new Map<string, number>();

  /** Whether Node has a map for this file, and so has applied it to the stacks of errors already. */
  static isAppliedByNode(url: string): boolean {
    return nodesMap(url) !== undefined;
  }

  /** Takes in maps that are only in some thread's memory. They outrank any other. */
  learn(maps: readonly InlineMap[]): void {
    for (const { url, reference } of maps) {
      if (this.#learnt.get(url) === reference) continue;
      remember(this.#learnt, url, reference);
      this.#loaded.delete(url);
    }
  }

  /** The map of a script, if another thread could not find it on disk. */
  inMemory(url: string): InlineMap | undefined {
    const map = !this.#learnt.has(url) && this.#sizeOnDisk(url) === 0 && nodesMap(url);
    const encoded =
      map && attempt(() => Buffer.from(JSON.stringify(map.payload)).toString('base64'));
    const reference = encoded ? `data:application/json;base64,${encoded}` : this.#learnt.get(url);
    return reference === undefined ? undefined : { url, reference };
  }

  /** About how much would have to be read and parsed to give the places in a script. */
  bytesToLoad(url: string): number {
    return this.#loaded.has(url) ? 0 : (this.#learnt.get(url)?.length ?? this.#sizeOnDisk(url));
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

  /** For a function's declaration, and the place in it at which it was at work. */
  locate(place: Site, column: number, hot: HotPlace | null): Location {
    const mapped = this.#load(place.file);
    const entry = mapped && mappingAt(mapped, place.line, column);
    if (!mapped || !entry)
      return { ...place, file: toPath(place.file), hotLine: hot?.line ?? null };

    const { length } = (hot && mapped.lines[hot.line - 1]) || '';
    const hotColumn = hot?.column ?? (length > 0 && length <= LONGEST_PLAIN_LINE ? length : null);
    const at = hot && hotColumn !== null ? mappingAt(mapped, hot.line, hotColumn) : undefined;
    // The nearest mapping has the author's name for the function only if it is at the function's name.
    const atName = mapped.lines[entry.generatedLine]?.startsWith(
      `${place.name}(`,
      entry.generatedColumn,
    );
    return {
      ...this.site(place, column),
      name: String((atName && (entry as { name?: unknown }).name) || place.name),
      hotLine: at?.originalSource === entry.originalSource ? at.originalLine + 1 : null,
    };
  }

  #sizeOnDisk(url: string): number {
    const known = this.#bytesOnDisk.get(url);
    if (known !== undefined) return known;
    const file = toPath(url);
    const own = attempt(() => sizeOf(file)) ?? 0;
    return remember(
      this.#bytesOnDisk,
      url,
      own > QUICK_SCRIPT_BYTES ? own : (mapOnDisk(file)?.bytes ?? 0),
    );
  }

  /** A file's own lines will do if its map is bad. */
  #load(url: string): Mapped | undefined {
    if (this.#loaded.has(url)) return this.#loaded.get(url);
    const file = toPath(url);
    return isAbsolute(file)
      ? remember(
          this.#loaded,
          url,
          attempt(() => this.#read(url, file)),
        )
      : undefined;
  }

  #read(url: string, file: string): Mapped | undefined {
    const learnt = this.#learnt.get(url);
    const onDisk = mapOnDisk(file);
    // An inline map that is in the file on disk too comes with the generated code.
    const isSaved = learnt !== undefined && onDisk?.code?.includes(learnt);
    if (learnt !== undefined && !isSaved) return parse(mapAt(learnt, file));
    const map = nodesMap(url);
    if (map) return fromPayload(map.payload, dirname(file));
    return onDisk && parse(onDisk);
  }
}
