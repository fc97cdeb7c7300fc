import { openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export function temporaryName(folder: string): string {
  return join(folder, `uvscope-${Math.random().toString(36).slice(2)}.tmp`);
}

/** Text that is kept on disk until it is wanted. It has no name, so nothing is left if we are killed. */
export class Spool {
  readonly #fd: number;

  constructor(folder: string) {
    const name = temporaryName(folder);
    this.#fd = openSync(name, 'wx+', 0o600);
    rmSync(name);
  }

  write(text: string | Buffer): void {
    writeFileSync(this.#fd, text);
  }

  *blocks(): Generator<Buffer> {
    for (let at = 0; ; ) {
      const block = Buffer.allocUnsafe(1 << 20);
      const length = readSync(this.#fd, block, 0, block.length, at);
      if (length === 0) return;
      at += length;
      yield block.subarray(0, length);
    }
  }
}
