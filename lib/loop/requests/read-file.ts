import { constants } from 'node:os';
import { systemError } from '../../common/errors';
import { checkFunction, checkPath } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import type { Verb } from '../handles/handle';
import { request } from './request';

const native = addon as unknown as { readFile: Verb<[path: string], number> };

export type ReadFileCallback = (error: NodeJS.ErrnoException | null, data?: Buffer) => void;

export function readFile(core: Core, path: string, callback: ReadFileCallback): void {
  checkPath('path', path);
  checkFunction('callback', callback);
  request<[Buffer]>(core, {
    syscall: 'readFile',
    path,
    start: (loop, id) => native.readFile(loop, id, path),
    done(error, data): void {
      if (data && !error) callback(null, data);
      else callback(error ?? systemError(-constants.errno.ENOMEM, 'readFile', path));
    },
  });
}
