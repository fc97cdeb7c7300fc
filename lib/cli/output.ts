import { accessSync, closeSync, constants, openSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { codedError } from '../common/errors';
import { type Style, styleFor } from '../report/style';

function refusal(path: string, inputs: string[]): string | undefined {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory() || path.endsWith('/') || path === '') return 'it is a directory';
    const isInput = (input: string): boolean => {
      const other = statSync(input, { throwIfNoEntry: false });
      return other?.ino === existing?.ino && other?.dev === existing?.dev;
    };
    if (existing && inputs.some(isInput)) return 'it is the script';
    accessSync(existing ? path : `${dirname(resolve(path))}/`, constants.W_OK);
    return undefined;
  } catch (error) {
    return (error as Error).message.split(/: |,/)[1];
  }
}

/** A file that a command will write, or stdout for `-`. It is not touched until there is text. */
export class OutputFile {
  readonly path: string;
  #fd: number | undefined;

  /** Refuses a path that cannot be written, so that no run is wasted. */
  constructor(path: string, inputs: string[], taken: boolean) {
    this.path = path;
    const reason = taken ? 'two options name it' : path === '-' ? undefined : refusal(path, inputs);
    if (reason) throw codedError('ERR_UVSCOPE_BAD_OUTPUT', `Cannot write '${path}': ${reason}`);
  }

  /** The promise, if there is one, settles when more may be written. */
  write(text: string): Promise<void> | undefined {
    if (this.path === '-') return print(text);
    this.#fd ??= openSync(this.path, 'w');
    writeFileSync(this.#fd, text);
    return undefined;
  }

  async end(text: string): Promise<void> {
    await this.write(text);
    if (this.#fd !== undefined) closeSync(this.#fd);
  }
}

/** Writes to stdout, and settles when it is written. It rejects if the reader has gone. */
export function print(text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    process.stdout.write(text, (error) => (error ? reject(error) : resolve()));
  });
}

export interface OutputFlags {
  json?: string;
  html?: string;
  chromeTrace?: string;
}

/** How a result becomes each of the files that its command offers. */
export type Renderers = Partial<Record<keyof OutputFlags, () => string>>;

const FORMATS = ['json', 'html', 'chromeTrace'] as const;

/** Where a command's result goes. Making one checks every path. */
export class Outputs {
  readonly files: Partial<Record<keyof OutputFlags, OutputFile>> = {};
  /** False if a file has taken stdout. */
  readonly printsReport: boolean;

  constructor(flags: OutputFlags, ...inputs: string[]) {
    const taken = new Set<string>();
    for (const format of FORMATS) {
      const path = flags[format];
      if (path === undefined) continue;
      this.files[format] = new OutputFile(path, inputs, taken.has(resolve(path)));
      taken.add(resolve(path));
    }
    this.printsReport = !FORMATS.some((format) => flags[format] === '-');
  }

  /** Files come first, so that a closed pipe cannot cost them. */
  async deliver(
    result: object,
    report: (style: Style) => string,
    renderers: Renderers = {},
  ): Promise<void> {
    const all: Renderers = { json: () => `${JSON.stringify(result, null, 2)}\n`, ...renderers };
    for (const format of FORMATS) await this.files[format]?.end(all[format]?.() ?? '');
    if (this.printsReport) await print(report(styleFor(process.stdout)));
  }
}
