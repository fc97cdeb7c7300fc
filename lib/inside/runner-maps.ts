// Jest and vitest run code that they have compiled under its source's name, and keep the maps to
// themselves. But they apply them to stack traces, so they can be asked about a frame.
import { runInThisContext } from 'node:vm';

/** Node uses its formatter for a context that has none, such as Jest's. */
const MainError: ErrorConstructor = runInThisContext('Error');

/** The source's line for a place in a frame's file, if a formatter of stack traces has one for it. */
export function lineByFormatter(
  frame: NodeJS.CallSite,
  line: number,
  column: number,
): number | undefined {
  const format = Error.prepareStackTrace ?? MainError.prepareStackTrace;
  if (typeof format !== 'function' || format.name === 'ErrorPrepareStackTrace') return undefined;
  const place: Record<string | symbol, number> = { getLineNumber: line, getColumnNumber: column };
  const moved = new Proxy(frame, {
    get(target: NodeJS.CallSite, key: string | symbol): unknown {
      const value = Reflect.get(target, key);
      if (Object.hasOwn(place, key)) return () => place[key];
      return typeof value === 'function' ? value.bind(target) : value;
    },
  });
  try {
    const text: unknown = format({ name: 'Error', message: '' }, [moved]);
    const found = typeof text === 'string' && /:(\d+):\d+\)?$/.exec(text);
    return found ? Number(found[1]) : undefined;
  } catch {
    return undefined; // it is the program's, and may expect a real error
  }
}
