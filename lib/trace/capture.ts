import fs from 'node:fs';
import type { Writable } from 'node:stream';

/** Returns false if it did not take the bytes, which are then written as they would have been. */
type Print = (fd: 1 | 2, bytes: Uint8Array) => boolean;

function toBytes(data: string | ArrayBufferView, encoding?: unknown): Uint8Array {
  if (typeof data !== 'string')
    return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  return Buffer.from(data, typeof encoding === 'string' ? (encoding as BufferEncoding) : 'utf8');
}

/** The stream completes its writes at once, as it does on a file or a terminal. */
function divert(stream: Writable, fd: 1 | 2, print: Print): void {
  const { _write, _writev } = stream;
  const methods: Pick<Writable, '_write' | '_writev' | '_final'> = {
    _write(chunk, encoding, done) {
      if (print(fd, toBytes(chunk, encoding))) done();
      else _write.call(stream, chunk, encoding, done);
    },
    _writev(chunks, done) {
      const bytes = Buffer.concat(chunks.map(({ chunk, encoding }) => toBytes(chunk, encoding)));
      if (print(fd, bytes)) done();
      else _writev?.call(stream, chunks, done);
    },
    // Ending one stream must not shut the socket that carries both.
    _final: (done) => done(),
  };
  for (const [name, value] of Object.entries(methods)) {
    Object.defineProperty(stream, name, { value, configurable: true, writable: true });
  }
}

/** Node makes the stream on first use. Making it sooner would shift the odds of a race. */
function captureStream(name: 'stdout' | 'stderr', fd: 1 | 2, print: Print): void {
  const original = Object.getOwnPropertyDescriptor(process, name) as PropertyDescriptor;
  Object.defineProperty(process, name, {
    ...original,
    get(): Writable {
      Object.defineProperty(process, name, original);
      divert(process[name], fd, print);
      return process[name];
    },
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

/** Sends to `print` what JavaScript on this thread writes synchronously to stdout and stderr. */
export function captureOutput(print: Print): void {
  captureStream('stdout', 1, print);
  captureStream('stderr', 2, print);
  captureFunction('writeSync', print, (data, [first, second]) =>
    typeof data === 'string' ? toBytes(data, second) : select(toBytes(data), first, second),
  );
  captureFunction('writeFileSync', print, (data, [options]) =>
    toBytes(data, (options as { encoding?: string } | undefined)?.encoding ?? options),
  );
}
