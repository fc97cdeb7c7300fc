// Ways to run callbacks on this process's own loop, and to see in what order and phase they ran.
import { stat } from 'node:fs';
import { host } from '../loop/host';
import type { Place } from '../loop/phase';
import { type Verdict, verdictOf } from './claim';

/** Makes a callback that adds `name` to the order. */
type Note = (name: string) => () => void;
/** Calls `body` from some kind of callback. */
export type Within = (body: () => void) => unknown;

export const IN_IO: Within = (body) => stat('.', body);

/** Runs `schedule` from `within`, and gives the order of the callbacks that it made with `note`. */
export function orderOf(
  within: Within,
  count: number,
  schedule: (note: Note) => void,
): Promise<string> {
  return new Promise((resolve) => {
    const order: string[] = [];
    const note: Note = (name) => () => order.push(name) === count && resolve(order.join(', '));
    within(() => schedule(note));
  });
}

/** Runs `trial` that many times in turn, and counts each of its answers. */
export async function tally<Answer extends string>(
  trials: number,
  trial: (index: number) => Promise<Answer>,
): Promise<Map<Answer, number>> {
  const counts = new Map<Answer, number>();
  for (let i = 0; i < trials; i++) {
    const answer = await trial(i);
    counts.set(answer, (counts.get(answer) ?? 0) + 1);
  }
  return counts;
}

export function always(counts: Map<string, number>, expected: string): Verdict {
  return verdictOf(...[...counts.keys()].map((order) => order === expected));
}

/** The phase in which `within` calls back. */
export function phaseOf(within: Within): Promise<Place> {
  return new Promise((resolve) => within(() => resolve(host.where().phase)));
}

/** Where a phase could not be seen, there is no ground for `holds` or `fails`. */
export function allIn(claimed: Place, ...seen: Place[]): Verdict {
  return seen.includes('unknown') ? 'varies' : verdictOf(...seen.map((phase) => phase === claimed));
}
