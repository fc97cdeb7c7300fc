// The search, in the calling thread.
import { dirname } from 'node:path';
import { codedError } from '../common/errors';
import { ROOT } from '../common/root';
import { checkFunction, checkInteger, checkOptions, checkSignal } from '../common/validate';
import type { Change, Plan } from '../inside/holds/events';
import { nowMs } from '../inside/holds/sources';
import { caller } from '../inside/sites';
import { unavailableHolds } from '../loop/holds';
import { isInTrial, type Ran, Trials } from './in-thread';
import type { Attempt, Log } from './search/run';
import { Search } from './search/search';
import { explain, type Swap } from './search/swap';
import { DEFAULT_MAX_DELAY_MS, forReplay, fromToken, toToken } from './search/token';
import { coverageSentences, swapSentence } from './search/words';

export interface ExploreOptions {
  /** The most times that the function is run to find a failure. No limit by default, and 1 under `replay`. */
  trials?: number | undefined;
  /** No trial begins that would be likely to end after this long. 1,500 by default. */
  budgetMs?: number | undefined;
  /** The most that one trial is delayed by. Longer timers are left alone. 750 by default. */
  maxDelayMs?: number | undefined;
  /** The token of an `ERR_UVSCOPE_RACE`, to make that change alone. */
  replay?: string | undefined;
  /** Ends the search after the trial that is under way. */
  signal?: AbortSignal | undefined;
}

export interface ExploreResult {
  trials: number;
  /** Whether every change was tried. Under `replay`, whether its event occurred. */
  complete: boolean;
}

export interface RaceError extends Error {
  code: 'ERR_UVSCOPE_RACE';
  /** What the function threw. */
  cause: unknown;
  swap: Swap;
  replay: string;
}

const VERDICTS: unknown[] = ['ERR_UVSCOPE_RACE', 'ERR_UVSCOPE_NOT_REPEATABLE'];

const messageOf = (error: unknown): string =>
  String((error as Error | undefined)?.message ?? error);

function warn(message: string): void {
  process.emitWarning(message, 'UvscopeWarning');
}

class Explorer {
  readonly #trials: Trials;
  readonly #options: ExploreOptions;
  readonly #maxDelayMs: number;
  readonly #deadlineMs: number;
  #usual: Ran | undefined;

  constructor(trials: Trials, options: ExploreOptions, maxDelayMs: number) {
    this.#trials = trials;
    this.#options = options;
    this.#maxDelayMs = maxDelayMs;
    this.#deadlineMs = nowMs() + (options.budgetMs ?? 1500);
  }

  async search(): Promise<ExploreResult> {
    const { trials: limit = Infinity, signal } = this.#options;
    const search = new Search(this.#maxDelayMs, unavailableHolds());
    let trials = 0;
    for (
      let next = search.next();
      next && trials < limit && !signal?.aborted;
      next = search.next()
    ) {
      if (trials > 0 && !this.#hasTime(next.changes)) break;
      const ran = await (trials++ === 0 ? this.#runUndisturbed() : this.#run(next.changes));
      if (ran.failure) await this.#blame(next.changes, ran);
      search.learn(next, ran.log, true);
    }
    const { coverage } = search;
    if (!coverage.complete && trials < limit && !signal?.aborted) {
      const advice = 'Raise budgetMs, and the time limit of the test, to go on.';
      warn(['explore() did not try everything.', ...coverageSentences(coverage), advice].join(' '));
    }
    return { trials, complete: coverage.complete };
  }

  async replay({ changes }: Plan): Promise<ExploreResult> {
    const { trials: limit = 1, signal } = this.#options;
    await this.#runUndisturbed();
    let [trials, complete] = [0, changes.length === 0];
    for (; trials < limit && !signal?.aborted; trials++) {
      const ran = await this.#run(changes);
      if (ran.failure) await this.#blame(changes, ran);
      complete ||= ran.log.applied.has((changes[0] as Change).event);
    }
    if (!complete && trials > 0) {
      warn(
        'The event of the token that explore() replayed never occurred, so passing proves no fix.',
      );
    }
    return { trials, complete };
  }

  /** Whether a trial is likely to end within the budget. */
  #hasTime(changes: Change[]): boolean {
    const { durationMs, log } = this.#usual as Ran;
    const delayOf = ({ event, ms }: Change): number => {
      const timers = log.threadWith(event).find(({ name }) => name === event)?.rivals.timers;
      return Math.max(ms, timers?.at(-1)?.dueInMs ?? 0);
    };
    const delayMs = changes.reduce((sum, change) => sum + delayOf(change), 0);
    return nowMs() + durationMs + Math.min(delayMs, this.#maxDelayMs) <= this.#deadlineMs;
  }

  #run(changes: Change[]): Promise<Ran> {
    // How long the first may take is for the runner to say.
    const limitMs = this.#maxDelayMs + 250 + 5 * (this.#usual?.durationMs ?? Infinity);
    return this.#trials.run({ changes, maxDelayMs: this.#maxDelayMs }, limitMs);
  }

  async #runUndisturbed(): Promise<Ran> {
    this.#usual = await this.#run([]);
    if (this.#usual.failure) throw this.#usual.failure.error;
    return this.#usual;
  }

  async #blame(changes: Change[], { log, failure }: Ran): Promise<never> {
    const cause = failure?.error;
    const notRepeatable = (how: string, error: unknown): Error =>
      codedError(
        'ERR_UVSCOPE_NOT_REPEATABLE',
        `The function passed once, and later failed ${how}: ${messageOf(error)}\nIt may depend on what an earlier run left behind, or on chance.`,
        Error,
        { cause: error },
      );
    const again = await this.#run([]);
    if (again.failure) throw notRepeatable('with nothing made late', again.failure.error);
    const attempt: Attempt = async (smaller) => {
      const ran = failure?.hung || !this.#hasTime(smaller) ? undefined : await this.#run(smaller);
      return ran?.failure && ran.log;
    };
    const swap =
      changes.length > 0 && (await explain({ changes, log }, this.#usual?.log as Log, attempt));
    if (!swap) throw notRepeatable('though nothing had been made late', cause);
    const replay = toToken({ changes: forReplay(changes), maxDelayMs: this.#maxDelayMs });
    const message = [
      `Found a race. ${swapSentence(swap)}`,
      `The test then failed with: ${messageOf(cause)}`,
      `To replay it: explore(test, { replay: '${replay}' })`,
    ].join('\n\n');
    throw Object.assign(codedError('ERR_UVSCOPE_RACE', message, Error, { cause }), {
      swap,
      replay,
    });
  }
}

/** Searches take turns, since one that pauses the thread would disturb another. */
let latest: Promise<unknown> = Promise.resolve();

/** Runs a function many times, making one of its events late in each, and rejects if that fails it. */
export async function explore(
  test: () => unknown,
  options: ExploreOptions = {},
): Promise<ExploreResult> {
  checkFunction('test', test);
  checkOptions(options);
  const { trials = 1, budgetMs = 1, maxDelayMs = DEFAULT_MAX_DELAY_MS, replay, signal } = options;
  checkInteger('trials', trials, 1, 10_000_000);
  checkInteger('budgetMs', budgetMs, 1, 2 ** 31 - 1);
  checkInteger('maxDelayMs', maxDelayMs, 1, 600_000);
  checkSignal(signal);
  const plan = replay === undefined ? undefined : fromToken(replay);
  if (isInTrial()) {
    throw codedError(
      'ERR_UVSCOPE_NESTED_SEARCH',
      'explore() was called from a function that it is exploring',
    );
  }
  const { site } = caller();
  const call = new Error();
  const turn = async (): Promise<ExploreResult> => {
    const runs = new Trials(test, site ? dirname(site.file) : '.');
    const explorer = new Explorer(runs, options, plan?.maxDelayMs ?? maxDelayMs);
    try {
      return await (plan ? explorer.replay(plan) : explorer.search());
    } catch (error) {
      // A runner shows the code at the top of the stack, which should be the test's.
      const failure = error as NodeJS.ErrnoException | undefined;
      const frames = String(call.stack)
        .split('\n')
        .slice(1)
        .filter((frame) => !frame.includes(`${ROOT}/dist/`));
      if (failure && VERDICTS.includes(failure.code))
        failure.stack = [failure, ...frames].join('\n');
      throw error;
    } finally {
      runs.close();
    }
  };
  const result = latest.then(turn);
  latest = result.catch(() => {});
  return result;
}
