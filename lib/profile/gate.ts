// Whether a profile passes in CI.
import { argumentError } from '../common/errors';
import type { ThreadId } from '../common/thread';
import { checkBoolean, checkMs } from '../common/validate';
import { PHASES } from '../loop/phase';
import type { Collected } from './collector';
import type { ProfiledThread } from './thread';

export interface GateOptions {
  /** Makes any stall a breach. */
  failOnStall?: boolean | undefined;
  /** The most that figures may be in any thread, as in `{ 'poll.p99': 20 }`. */
  budgetsMs?: Readonly<Record<string, number>> | undefined;
}

export type Breach =
  | { kind: 'stalls'; count: number }
  | (ThreadId & { kind: 'budget'; figure: string; limitNs: number; valueNs: number })
  /** Its loop did not turn again after uvscope had stopped the program. */
  | (ThreadId & { kind: 'stuck' })
  /** It died too suddenly to report its last figures. */
  | (ThreadId & { kind: 'incomplete' })
  /** How many Nodes ran without being watched. It is 0 if no Node ran at all. */
  | { kind: 'unwatched'; count: number };

const SUBJECTS = [...PHASES.filter((phase) => phase !== 'pending'), 'poolWait'];
const FIGURES = [
  ...SUBJECTS.flatMap((subject) =>
    ['p50', 'p99', 'max', 'total'].map((each) => `${subject}.${each}`),
  ),
  ...['delay.p50', 'delay.p99'],
];

export function checkGateOptions({ failOnStall, budgetsMs = {} }: GateOptions): void {
  checkBoolean('failOnStall', failOnStall);
  if (typeof budgetsMs !== 'object' || budgetsMs === null) {
    throw argumentError('type', 'budgetsMs', 'an object', budgetsMs);
  }
  for (const [figure, ms] of Object.entries(budgetsMs)) {
    const expected = `one of ${SUBJECTS.join(', ')} with .p50, .p99, .max or .total, or delay.p50 or delay.p99`;
    if (!FIGURES.includes(figure))
      throw argumentError('value', "a budget's figure", expected, figure);
    checkMs(`the budget of ${figure}`, ms);
  }
}

function figureIn(figure: string, { phases, delay, poolWait }: ProfiledThread): number {
  const [subject, statistic] = figure.split('.') as [string, string];
  const subjects = { ...phases, delay, poolWait } as unknown as Record<
    string,
    Record<string, number>
  >;
  return subjects[subject]?.[`${statistic}Ns`] as number;
}

/** `null` if no gate was asked for. What was not seen cannot pass. */
export function breachesOf(
  result: Collected,
  options: GateOptions,
  stuck: ThreadId[],
): Breach[] | null {
  const budgets = Object.entries(options.budgetsMs ?? {});
  if (!options.failOnStall && budgets.length === 0) return null;
  const { stallCount, unwatched, unlisted } = result;
  const threads = result.threads.filter(({ launcher }) => !launcher);
  const breaches: Breach[] = stuck.map(({ pid, threadId }) => ({ kind: 'stuck', pid, threadId }));
  if (options.failOnStall && stallCount > 0) breaches.push({ kind: 'stalls', count: stallCount });
  for (const thread of threads) {
    const { pid, threadId, complete } = thread;
    if (!complete) breaches.push({ kind: 'incomplete', pid, threadId });
    for (const [figure, ms] of budgets) {
      const [limitNs, valueNs] = [ms * 1e6, figureIn(figure, thread)];
      if (valueNs > limitNs)
        breaches.push({ kind: 'budget', figure, limitNs, valueNs, pid, threadId });
    }
  }
  // The figures of the threads that did not fit in the list are not kept.
  const count = unwatched.length + unlisted.unwatched + (budgets.length > 0 ? unlisted.threads : 0);
  if (count > 0 || threads.length === 0) breaches.push({ kind: 'unwatched', count });
  return breaches;
}
