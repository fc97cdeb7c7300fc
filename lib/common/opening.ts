import { closeSync, openSync, readSync } from 'node:fs';

/** A file's first bytes, each as one character. */
export function readOpening(path: string, length: number): string {
  const [fd, bytes] = [openSync(path, 'r'), Buffer.alloc(length)];
  try {
    return bytes.toString('latin1', 0, readSync(fd, bytes));
  } finally {
    closeSync(fd);
  }
}
