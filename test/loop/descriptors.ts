import { execFileSync } from 'node:child_process';
import { closeSync, constants, openSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { folder } from '../support/child';

export function fifoPath() {
  const path = join(folder(), 'fifo');
  execFileSync('mkfifo', [path]);
  return path;
}

/** A pipe for this test, with both ends in one descriptor that never blocks. */
export function newFifo() {
  const fd = openSync(fifoPath(), constants.O_RDWR | constants.O_NONBLOCK);
  onTestFinished(() => closeSync(fd));
  return fd;
}

/** The two ends of a pipe, which the test must close. */
export function newPipe() {
  const path = fifoPath();
  return [constants.O_RDONLY, constants.O_WRONLY].map((mode) =>
    openSync(path, mode | constants.O_NONBLOCK),
  );
}
