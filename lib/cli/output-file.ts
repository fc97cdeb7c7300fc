import { closeSync, fchmodSync, openSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { codedError, reasonOf } from '../common/errors';
import { followLinks, type OutputKind, objection, statIfThere } from './destination';
import { Spool, temporaryName } from './spool';

/** Takes an output's text in parts. A returned promise settles when more may be written. */
export interface Output {
  write(text: string | Buffer): Promise<unknown> | undefined;
  end(text: string): Promise<unknown> | undefined;
}

export function cannotWrite(path: string, reason: string): Error {
  return codedError('ERR_UVSCOPE_BAD_OUTPUT', `Cannot write '${path}': ${reason}`);
}

/** Runs `action`, and gives a failure of the system as a refusal of `path`. */
export function writing<T>(path: string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    throw (error as NodeJS.ErrnoException).syscall ? cannotWrite(path, reasonOf(error)) : error;
  }
}

/** A device or a named pipe. It has no contents to lose, so text goes straight to it. */
export class DeviceOutput implements Output {
  readonly #path: string;
  #fd: number | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  write(text: string | Buffer): undefined {
    writing(this.#path, () => {
      this.#fd ??= openSync(this.#path, 'w');
      writeFileSync(this.#fd, text);
    });
  }

  end(text: string): undefined {
    this.write(text);
    closeSync(this.#fd as number);
  }
}

/** A regular file. It changes once, from what it was to the complete output. */
export class FileOutput implements Output {
  readonly #path: string;
  readonly #kind: OutputKind;
  /** Holds the text so far. */
  #spool: Spool | undefined;

  constructor(path: string, kind: OutputKind) {
    this.#path = path;
    this.#kind = kind;
  }

  write(text: string | Buffer): undefined {
    writing(this.#path, () => {
      this.#spool ??= new Spool(this.#folder());
      this.#spool.write(text);
    });
  }

  end(text: string): undefined {
    writing(this.#path, () => {
      const complete = temporaryName(this.#folder());
      this.#fill(complete, text);
      // The program that was run may have put a file of its own there.
      const reason = objection(this.#path, this.#kind);
      if (reason) throw cannotWrite(this.#path, `${reason}. The output is in '${complete}'`);
      renameSync(complete, followLinks(this.#path));
    });
  }

  #folder(): string {
    return dirname(followLinks(this.#path));
  }

  /** Makes `path` from the spool and `rest`, with the permissions of the file that it will replace. */
  #fill(path: string, rest: string): void {
    const fd = openSync(path, 'wx');
    try {
      const mode = statIfThere(this.#path)?.mode;
      if (mode !== undefined) fchmodSync(fd, mode);
      for (const block of this.#spool?.blocks() ?? []) writeFileSync(fd, block);
      writeFileSync(fd, rest);
    } catch (error) {
      rmSync(path);
      throw error;
    } finally {
      closeSync(fd);
    }
  }
}
