import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { codedError, reasonOf } from '../common/errors';

/** A socket's whole path must fit in 104 bytes. */
const LONGEST_PARENT = 75;

/** The files of one run, in a folder that only this user can enter. The keeper removes them. */
export class RunFolder {
  readonly path: string;
  readonly channel: string;
  readonly notes: string;
  readonly shims: string;
  readonly #node: string;

  constructor() {
    const wanted = resolve(tmpdir());
    const parent = Buffer.byteLength(wanted) > LONGEST_PARENT ? '/tmp' : wanted;
    try {
      this.path = mkdtempSync(join(parent, 'uvscope-'));
    } catch (cause) {
      const message = `Cannot make a folder in '${parent}': ${reasonOf(cause)}. Set TMPDIR to one that can be written`;
      throw codedError('ERR_UVSCOPE_CANNOT_START', message, Error, { cause });
    }
    this.channel = join(this.path, 'channel');
    this.notes = join(this.path, 'unwatched');
    this.shims = join(this.path, 'shims');
    this.#node = join(this.path, 'node');
  }

  /** In the order of their removal. */
  get litter(): string[] {
    return [this.channel, this.notes, this.#node, join(this.shims, 'node'), this.shims, this.path];
  }

  /** Makes `path` the `node` of any command that has this folder first on its `PATH`. */
  offerNode(path: string): void {
    symlinkSync(path, this.#node);
  }

  writeShim(script: string): void {
    mkdirSync(this.shims);
    writeFileSync(join(this.shims, 'node'), script, { mode: 0o700 });
  }

  /** For a run whose keeper did not start, or was killed. */
  remove(): void {
    rmSync(this.path, { recursive: true, force: true });
  }
}
