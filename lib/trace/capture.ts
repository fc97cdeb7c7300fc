import fs from 'node:fs';
import type { Writable } from 'node:stream';

/**
 * `chunk` is what `bytes` were given as. Returns false if it did not take them, and they are then
 * written as they would have been.
 */
export type Print = (fd: 1 | 2, bytes: Uint8Array, chunk?: unknown) => boolean;

export function toBytes(data: string | ArrayBufferView, encoding?: unknown): Uint8Array {
  if (typeof data !== 'string')
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return Buffer.from(data, typeof encoding === 'string' ? (encoding as BufferEncoding) : 'utf8');
}

/** Replaces a method on one object, where no listing of its properties will show it. */
export function replace(owner: object, name: string, value: unknown): void {
  Object.defineProperty(owner, name, { value, configurable: true, writable: true });
}

/** Calls `onMade` when Node makes stdout or stderr. Making one sooner would shift the odds of a race. */
export function onStream(onMade: (stream: Writable, fd: 1 | 2) => void): void {
  for (const [name, fd] of [
    ['stdout', 1],
    ['stderr', 2],
  ] as const) {
    const original = Object.getOwnPropertyDescriptor(process, name) as PropertyDescriptor;
    let made = false;
    Object.defineProperty(process, name, {
      ...original,
      get(): Writable {
        const stream = original.get?.call(process) as Writable;
        if (!made) onMade(stream, fd);
        made = true;
        return stream;
      },
    });
  }
}

/** Diverts `process.stdout` and `process.stderr`. They then complete each write at once, as on a file. */
export function captureStreams(print: Print): void {
  onStream((stream, fd) => {
    const { _write, _writev } = stream;
    const write: Writable['_write'] = (chunk, encoding, done) => {
      if (print(fd, toBytes(chunk, encoding), chunk)) done();
      else _write.call(stream, chunk, encoding, done);
    };
    const writeMany: Writable['_writev'] = (chunks, done) => {
      const bytes = Buffer.concat(chunks.map(({ chunk, encoding }) => toBytes(chunk, encoding)));
      if (print(fd, bytes)) done();
      else _writev?.call(stream, chunks, done);
    };
    replace(stream, '_write', write);
    if (_writev) replace(stream, '_writev', writeMany);
  });
}

/** The part of a buffer that the remaining arguments of `fs.writeSync` select. */
function select(bytes: Uint8Array, offsetOrOptions: unknown, count: unknown): Uint8Array {
  const given = typeof offsetOrOptions === 'object' && offsetOrOptions !== null;
  const range = given ? offsetOrOptions : { offset: offsetOrOptions, length: count };
  const { offset, length } = range as { offset?: number; length?: number };
  return bytes.subarray(offset ?? 0).subarray(0, length ?? undefined);
}

/** `select` gives the bytes that a call writes. */
function captureFunction(
  name: 'writeSync' | 'writeFileSync',
  print: Print,
  select: (data: string | ArrayBufferView, rest: unknown[]) => Uint8Array,
): void {
  const apply = (original: () => unknown, self: unknown, args: unknown[]): unknown => {
    const [fd, data, ...rest] = args;
    if ((fd === 1 || fd === 2) && (typeof data === 'string' || ArrayBuffer.isView(data))) {
      const bytes = select(data, rest);
      if (print(fd, bytes)) return name === 'writeSync' ? bytes.length : undefined;
    }
    return Reflect.apply(original, self, args);
  };
  Object.assign(fs, { [name]: new Proxy(fs[name] as () => unknown, { apply }) });
}

/** Diverts what this thread writes to descriptors 1 and 2 with the synchronous functions of `fs`. */
export function captureSyncWrites(print: Print): void {
  captureFunction('writeSync', print, (data, [first, second]) =>
    typeof data === 'string' ? toBytes(data, second) : select(toBytes(data), first, second),
  );
  captureFunction('writeFileSync', print, (data, [options]) =>
    toBytes(data, (options as { encoding?: string } | undefined)?.encoding ?? options),
  );
}
