import { type Style, styleFor } from '../report/style';
import {
  followLinks,
  isSameFile,
  isStdout,
  OUTPUT_KINDS,
  type OutputKind,
  objection,
  statIfThere,
} from './destination';
import { cannotWrite, DeviceOutput, FileOutput, type Output, writing } from './output-file';

export type OutputFlags = Partial<Record<OutputKind, string>>;

type Pictures = typeof import('../report/pictures');

/** How a result becomes each of the files that its command offers. */
export interface Renderers {
  json?(): string | Promise<string>;
  html?(pictures: Pictures): string | Promise<string>;
  chromeTrace?(pictures: Pictures): string | Promise<string>;
}

/** Where a command's result goes. Making one checks every path, so that no run is wasted. */
export class Outputs {
  readonly files: Partial<Record<OutputKind, Output>> = {};
  /** Whether a page or a Chrome trace is wanted. */
  readonly pictured: boolean;
  /** What the outputs so far have taken: `-`, or a file's inode or its path without links. */
  readonly #taken = new Set<string>();
  readonly #unread = new AbortController();

  /** `script` is the file that will be run, if there is one. */
  constructor(flags: OutputFlags, script?: string) {
    for (const kind of OUTPUT_KINDS) {
      const path = flags[kind];
      if (path !== undefined)
        this.files[kind] = writing(path, () => this.#open(path, kind, script));
    }
    this.pictured = Boolean(this.files.html ?? this.files.chromeTrace);
  }

  /** False if a file has taken stdout. */
  get printsReport(): boolean {
    return !this.#taken.has('-');
  }

  /** Aborts when a write to stdout finds that its reader has gone, as `head` does. */
  get unread(): AbortSignal {
    return this.#unread.signal;
  }

  /** Writes to stdout, and settles when it is written or nobody is left to read it. */
  readonly print = (text: string | Buffer): Promise<void> =>
    new Promise((resolve, reject) => {
      if (this.unread.aborted) return resolve();
      process.stdout.write(text, (error?: NodeJS.ErrnoException | null) => {
        if (error && error.code !== 'EPIPE') return reject(error);
        if (error) this.#unread.abort();
        resolve();
      });
    });

  /** A file that cannot be written costs neither the other files nor the report. */
  async deliver(
    result: object,
    report: (style: Style) => string,
    renderers: Renderers = {},
  ): Promise<void> {
    const all: Renderers = { json: () => `${JSON.stringify(result, null, 2)}\n`, ...renderers };
    const render = (kind: OutputKind): string | Promise<string> | undefined =>
      kind === 'json' ? all.json?.() : all[kind]?.(require('../report/pictures'));
    const written = await Promise.allSettled(
      OUTPUT_KINDS.map(async (kind) => this.files[kind]?.end((await render(kind)) ?? '')),
    );
    if (this.printsReport) await this.print(report(styleFor(process.stdout)));
    for (const each of written) if (each.status === 'rejected') throw each.reason;
  }

  #open(path: string, kind: OutputKind, script: string | undefined): Output {
    const take = (identity: string): void => {
      if (this.#taken.has(identity)) throw cannotWrite(path, 'two options name it');
      this.#taken.add(identity);
    };
    if (isStdout(path)) {
      take('-');
      return { write: this.print, end: this.print };
    }
    const existing = statIfThere(path);
    const isScript = script !== undefined && isSameFile(existing, statIfThere(script));
    const reason = isScript ? 'it is the script' : objection(path, kind);
    if (reason) throw cannotWrite(path, reason);
    if (existing?.isCharacterDevice()) return new DeviceOutput(path);
    take(existing ? `${existing.dev} ${existing.ino}` : followLinks(path));
    return existing && !existing.isFile() ? new DeviceOutput(path) : new FileOutput(path, kind);
  }
}
