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

/** The part of a buffer that the remaining arguments of `fs.write` select. */
function select(bytes: Uint8Array, offsetOrOptions: unknown, count: unknown): Uint8Array {
  const given = typeof offsetOrOptions === 'object' && offsetOrOptions !== null;
  const range = given ? offsetOrOptions : { offset: offsetOrOptions, length: count };
  const { offset, length } = range as { offset?: number; length?: number };
  return bytes.subarray(offset ?? 0).subarray(0, length ?? undefined);
}

const isData = (value: unknown): value is string | ArrayBufferView =>
  typeof value === 'string' || ArrayBuffer.isView(value);

/** The bytes that a call writes, from its arguments after the descriptor, if they are valid. */
type BytesOf = (data: unknown, first: unknown, second: unknown) => Uint8Array | undefined;

const ofWrite: BytesOf = (data, first, second) => {
  if (!isData(data)) return undefined;
  return typeof data === 'string' ? toBytes(data, second) : select(toBytes(data), first, second);
};
const ofWritev: BytesOf = (views) =>
  Array.isArray(views) && views.every(ArrayBuffer.isView)
    ? Buffer.concat(views.map((view) => toBytes(view)))
    : undefined;
const ofWriteFile: BytesOf = (data, options) =>
  isData(data)
    ? toBytes(data, (options as { encoding?: string } | undefined)?.encoding ?? options)
    : undefined;

const NOTHING = Buffer.alloc(0);

/** Diverts what this thread writes to descriptors 1 and 2 with the functions of `fs`. */
export function captureFunctions(print: Print): void {
  const { write } = fs;
  const capture = (name: keyof typeof fs, bytesOf: BytesOf): void => {
    const apply = (original: () => unknown, self: unknown, args: unknown[]): unknown => {
      const fd = args[0];
      if (fd !== 1 && fd !== 2) return Reflect.apply(original, self, args);
      const callback = name.endsWith('Sync') ? null : args.at(-1);
      const [, data, first, second] = callback ? args.slice(0, -1) : args;
      const valid = callback === null || typeof callback === 'function';
      const bytes = valid ? bytesOf(data, first, second) : undefined;
      if (bytes === undefined || !print(fd, bytes)) return Reflect.apply(original, self, args);
      if (typeof callback !== 'function')
        return name === 'writeFileSync' ? undefined : bytes.length;
      // The pool could have written it this soon. An empty write has it call back as it would have.
      return write(fd, NOTHING, (error) => callback(error, bytes.length, data));
    };
    Object.assign(fs, { [name]: new Proxy(fs[name] as () => unknown, { apply }) });
  };
  for (const name of ['write', 'writeSync'] as const) capture(name, ofWrite);
  for (const name of ['writev', 'writevSync'] as const) capture(name, ofWritev);
  capture('writeFileSync', ofWriteFile);
}
