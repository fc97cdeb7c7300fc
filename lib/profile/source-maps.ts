import { readFileSync } from 'node:fs';
import { SourceMap, type SourceMapping } from 'node:module';
import { isAbsolute } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';

/** Lines count from 1. */
export interface Location {
  name: string;
  file: string;
  line: number;
  hotLine: number | null;
}

interface Mapped {
  map: SourceMap;
  base: URL;
  lines: string[];
}

/** A longer line is minified, and the profiler's line number says nothing about where in it. */
const LONGEST_PLAIN_LINE = 1000;

const toPath = (url: string): string => (url.startsWith('file:') ? fileURLToPath(url) : url);

/** `undefined` if the file has no map that can be read, in which case its own lines will do. */
function load(file: string): Mapped | undefined {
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
    const root = payload.sourceRoot ? payload.sourceRoot.replace(/\/?$/, '/') : '';
    return {
      map: new SourceMap(payload),
      base: new URL(root, inline ? pathToFileURL(file) : url),
      lines: text.split('\n'),
    };
  } catch {
    return undefined;
  }
}

/** Turns the profiler's places into the author's, through the source maps on disk. */
export class SourceMaps {
  readonly #loaded = new Map<string, Mapped | undefined>();

  /** `column` counts from 0, and `place.file` may be a URL. */
  locate(place: Location, column: number): Location {
    const file = toPath(place.file);
    if (!this.#loaded.has(file)) this.#loaded.set(file, isAbsolute(file) ? load(file) : undefined);
    const mapped = this.#loaded.get(file);
    const entry = mapped?.map.findEntry(place.line - 1, column);
    if (!mapped || !entry || !('originalSource' in entry)) return { ...place, file };

    const hotText = (place.hotLine !== null && mapped.lines[place.hotLine - 1]) || '';
    const usable = hotText !== '' && hotText.length <= LONGEST_PLAIN_LINE;
    const hot: Partial<SourceMapping> = usable
      ? mapped.map.findEntry((place.hotLine as number) - 1, hotText.length)
      : {};
    // The nearest mapping has the author's name for the function only if it is at the function's name.
    const atName = mapped.lines[entry.generatedLine]?.startsWith(
      `${place.name}(`,
      entry.generatedColumn,
    );
    return {
      name: (atName && (entry as { name?: string }).name) || place.name,
      file: toPath(new URL(entry.originalSource, mapped.base).href),
      line: entry.originalLine + 1,
      hotLine:
        hot.originalSource === entry.originalSource ? (hot.originalLine as number) + 1 : null,
    };
  }
}
