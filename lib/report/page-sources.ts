// The user's own source, as a trace's page holds it.
import { readFileSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, sep } from 'node:path';
import type { Site } from '../inside/sites';
import { listSome, nearPath } from './cast';
import { LONGEST_TEXT, type PageFile, type PageSite } from './page/data';
import { plainText } from './style';

const FILE_BYTES = 2 ** 20;
const ALL_BYTES = 2 ** 23;
/** What JavaScript counts as the end of a line, so that the numbers agree with a stack trace's. */
const LINE_END = /\r\n|[\n\r\u2028\u2029]/;

const isInstalled = (path: string): boolean => path.split(sep).includes('node_modules');

/** Numbers the sites that a page refers to, and reads the files that they are in. */
export class Sources {
  readonly sites: PageSite[] = [];
  readonly files: PageFile[] = [];
  readonly #siteIndices = new Map<string, number>();
  readonly #fileIndices = new Map<string, number>();
  #roomBytes = ALL_BYTES;

  /** An index into `sites`, or -1. */
  indexOf(site: Site | null): number {
    if (site === null) return -1;
    const { file, line } = site;
    const key = `${line}:${file}`;
    if (!this.#fileIndices.has(file)) {
      const read = { name: nearPath(file), ...this.#read(file) };
      this.#fileIndices.set(file, this.files.push(read) - 1);
    }
    if (!this.#siteIndices.has(key)) {
      this.#siteIndices.set(key, this.sites.length);
      this.sites.push([this.#fileIndices.get(file) as number, line]);
    }
    return this.#siteIndices.get(key) as number;
  }

  get notes(): string[] {
    const absent = this.files.flatMap(({ name, absent }) => (absent ? `${name} (${absent})` : []));
    return absent.length > 0 ? [`Source that is left out: ${listSome(absent, 5)}.`] : [];
  }

  #read(file: string): Omit<PageFile, 'name'> {
    const without = (absent: string): Omit<PageFile, 'name'> => ({ lines: [], absent });
    if (!isAbsolute(file)) return without('it is not a file');
    try {
      if (isInstalled(file) || isInstalled(realpathSync(file)))
        return without('it is in node_modules');
      const stats = statSync(file);
      if (!stats.isFile()) return without('it is not a regular file');
      if (stats.size > FILE_BYTES) return without('it is larger than 1 MiB');
      if (stats.size > this.#roomBytes) return without('a page holds 8 MiB of source at most');
      this.#roomBytes -= stats.size;
      // TextDecoder drops a byte order mark.
      const lines = new TextDecoder().decode(readFileSync(file)).split(LINE_END);
      if (lines.at(-1) === '') lines.pop();
      return { lines: lines.map((line) => plainText(line, LONGEST_TEXT)) };
    } catch {
      return without('it could not be read');
    }
  }
}
