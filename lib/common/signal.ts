import { constants } from 'node:os';

/** A real-time signal has no name in Node. */
export function signalNamed(number: number): NodeJS.Signals | undefined {
  const names = Object.keys(constants.signals) as NodeJS.Signals[];
  return names.find((name) => constants.signals[name] === number);
}
