import { argumentError } from '../common/errors';

export function checkFunction(name: string, value: unknown): void {
  if (typeof value !== 'function') throw argumentError('type', name, 'a function', value);
}

export function checkBoolean(name: string, value: unknown): void {
  if (value !== undefined && typeof value !== 'boolean') {
    throw argumentError('type', name, 'true or false', value);
  }
}

export function checkMs(name: string, value: unknown): void {
  if (typeof value === 'number' && value >= 0 && value !== Infinity) return;
  const fault = typeof value === 'number' ? 'range' : 'type';
  throw argumentError(fault, name, 'a finite number of milliseconds, 0 or more', value);
}

export function checkRange(name: string, value: unknown, min: number, max: number): void {
  if (typeof value === 'number' && value >= min && value <= max) return;
  const fault = typeof value === 'number' ? 'range' : 'type';
  throw argumentError(fault, name, `a number from ${min} to ${max}`, value);
}

export function checkInteger(name: string, value: unknown, min: number, max: number): void {
  if (typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max) return;
  const fault = typeof value === 'number' ? 'range' : 'type';
  throw argumentError(fault, name, `an integer from ${min} to ${max}`, value);
}

/** Returns the index of `value` among `choices`. */
export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): number {
  const index = choices.indexOf(value);
  if (index >= 0) return index;
  const expected = `one of ${choices.map((choice) => `'${choice}'`).join(', ')}`;
  throw argumentError('value', name, expected, value);
}

export function checkPath(name: string, value: unknown): void {
  if (typeof value !== 'string') throw argumentError('type', name, 'a string', value);
  if (value === '' || value.includes('\0')) {
    throw argumentError('value', name, 'a path that is not empty and has no null byte', value);
  }
}

export function checkOptions(value: unknown): void {
  if (typeof value !== 'object' || value === null) {
    throw argumentError('type', 'options', 'an object', value);
  }
}

export function checkSignal(value: unknown): void {
  if (value !== undefined && !(value instanceof AbortSignal)) {
    throw argumentError('type', 'signal', 'an AbortSignal', value);
  }
}

export function checkIntegers(name: string, value: unknown, max: number): void {
  if (!Array.isArray(value) || value.length === 0 || value.length > 2000) {
    throw argumentError('type', name, 'an array of 1 to 2000 numbers', value);
  }
  for (const each of value) checkInteger(`each of ${name}`, each, 0, max);
}
