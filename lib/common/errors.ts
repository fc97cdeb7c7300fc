import { getSystemErrorMap, inspect } from 'node:util';

/** Stable, and listed in docs/errors.md. */
export type ErrorCode =
  | 'ERR_UVSCOPE_INVALID_ARG_TYPE'
  | 'ERR_UVSCOPE_INVALID_ARG_VALUE'
  | 'ERR_UVSCOPE_OUT_OF_RANGE'
  | 'ERR_UVSCOPE_LOOP_CLOSED'
  | 'ERR_UVSCOPE_LOOP_RUNNING'
  | 'ERR_UVSCOPE_HANDLE_CLOSING'
  | 'ERR_UVSCOPE_TIMER_NOT_STARTED'
  | 'ERR_UVSCOPE_UNSUPPORTED'
  | 'ERR_UVSCOPE_LOAD_FAILED'
  | 'ERR_UVSCOPE_SCRIPT_NOT_FOUND'
  | 'ERR_UVSCOPE_CANNOT_START'
  | 'ERR_UVSCOPE_BAD_NODE'
  | 'ERR_UVSCOPE_BAD_OUTPUT'
  | 'ERR_UVSCOPE_EXPERIMENT_FAILED'
  | 'ERR_UVSCOPE_RACE'
  | 'ERR_UVSCOPE_NOT_REPEATABLE'
  | 'ERR_UVSCOPE_NESTED_SEARCH';

export function codedError(
  code: ErrorCode,
  message: string,
  Type: ErrorConstructor = Error,
  options?: ErrorOptions,
): Error & { code: ErrorCode } {
  return Object.assign(new Type(message, options), { code });
}

/** An error for a libuv status, shaped as Node shapes them. */
export function systemError(errno: number, syscall: string, path?: string): NodeJS.ErrnoException {
  const [code, text] = getSystemErrorMap().get(errno) ?? ['UNKNOWN', 'unknown error'];
  const error = new Error(`${code}: ${text}, ${syscall}${path === undefined ? '' : ` '${path}'`}`);
  return Object.assign(error, { code, errno, syscall }, path === undefined ? {} : { path });
}

/** What the system said, such as "no such file or directory", without Node's code and path. */
export function reasonOf(error: unknown): string {
  const { errno = 0, message } = error as NodeJS.ErrnoException;
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

/** What a system's code means for one call, where its own words do not say. */
export type Reasons = Readonly<Record<string, string>>;

/** Returns a libuv result, or throws if it is a failure. */
export function checkStatus(status: number, syscall: string, reasons?: Reasons): number {
  if (status >= 0) return status;
  const error = systemError(status, syscall);
  const reason = reasons?.[error.code as string];
  if (reason === undefined) throw error;
  throw Object.assign(new Error(`${error.message}. ${reason}`), error);
}

const ARGUMENT_ERRORS = {
  type: ['ERR_UVSCOPE_INVALID_ARG_TYPE', TypeError],
  value: ['ERR_UVSCOPE_INVALID_ARG_VALUE', TypeError],
  range: ['ERR_UVSCOPE_OUT_OF_RANGE', RangeError],
} as const;

export function argumentError(
  fault: keyof typeof ARGUMENT_ERRORS,
  name: string,
  expected: string,
  received: unknown,
): Error {
  const [code, Type] = ARGUMENT_ERRORS[fault];
  const shown = inspect(received, { depth: 0, maxStringLength: 80, breakLength: Infinity });
  return codedError(code, `Expected ${name} to be ${expected}, but received ${shown}`, Type);
}
