import { checkFunction, checkPath } from '../../common/validate';
import { addon } from '../addon';
import type { Core } from '../core';
import type { Verb } from '../handles/handle';
import { request } from './request';

const native = addon as unknown as { connect: Verb<[path: string], number> };

export type ConnectCallback = (error: NodeJS.ErrnoException | null) => void;

export function connect(core: Core, path: string, callback: ConnectCallback): void {
  checkPath('path', path);
  checkFunction('callback', callback);
  const start: Verb<[], number> = (loop, id) => native.connect(loop, id, path);
  request(core, { syscall: 'connect', path, start, done: (error) => callback(error) });
}
