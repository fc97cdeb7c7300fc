import { constants } from 'node:os';
import { systemError } from '../common/errors';
import { checkFunction, checkPath } from '../common/validate';
import { addon } from './addon';
import type { Core } from './core';

export type ReadFileCallback = (error: NodeJS.ErrnoException | null, data?: Buffer) => void;
export type ConnectCallback = (error: NodeJS.ErrnoException | null) => void;

/** Starts a request whose callback comes exactly once: with `ECANCELED` if the loop closes first. */
export function request(
  core: Core,
  operation: 'readFile' | 'connect',
  path: string,
  callback: ReadFileCallback,
): void {
  checkPath('path', path);
  checkFunction('callback', callback);
  const loop = core.checkOpen();
  const done = core.inContext(callback);
  const fail = (status: number): void => done(systemError(status, operation, path));
  const id = core.add({
    fire(status: number, data: Buffer | undefined): void {
      core.release(id);
      if (status < 0) fail(status);
      else if (operation === 'connect') done(null);
      else if (data) done(null, data);
      else fail(-constants.errno.ENOMEM);
    },
    finish: () => fail(-constants.errno.ECANCELED),
  });
  const status = addon[operation](loop, id, path);
  if (status < 0) {
    core.release(id);
    throw systemError(status, operation, path);
  }
}
