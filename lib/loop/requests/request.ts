import { constants } from 'node:os';
import { systemError } from '../../common/errors';
import type { Core } from '../core';

export interface RequestOf<Results extends unknown[]> {
  /** For errors. */
  syscall: string;
  path?: string;
  /** Starts it in the addon, and returns a libuv status. */
  start(loop: number, id: number): number;
  /** Is called exactly once: with `ECANCELED` and no results if the loop closes first. */
  done(error: NodeJS.ErrnoException | null, ...results: Partial<Results>): void;
}

/** Returns the request's number, which is its own until `done` is called. */
export function request<Results extends unknown[] = []>(
  core: Core,
  what: RequestOf<Results>,
): number {
  const { syscall, path, start } = what;
  const loop = core.checkOpen();
  const done = core.inContext(what.done as (error: Error | null, ...results: unknown[]) => void);
  const id = core.add({
    fire(status: number, a: unknown, b: unknown): void {
      core.release(id);
      done(status < 0 ? systemError(status, syscall, path) : null, a, b);
    },
    finish: () => done(systemError(-constants.errno.ECANCELED, syscall, path)),
  });
  const status = start(loop, id);
  if (status >= 0) return id;
  core.release(id);
  throw systemError(status, syscall, path);
}
