import type { ExitStatus } from '../child/keeper';
import type { Unwatched } from '../child/messages';
import type { Trial } from '../child/trial';
import { type Share, share } from '../common/share';
import { failureIn } from './failure';
import type { Swap } from './search/swap';

export interface Outcome extends ExitStatus {
  /** The output, or its start if `truncated`. */
  stdout: string;
  truncated: boolean;
  /** The start of the first such trial's stderr. It plays no part in the grouping. */
  stderr: string;
  timedOut: boolean;
  /** If that trial failed, the assertion or the error that its output has. */
  failure: string | null;
  count: number;
  share: Share;
  /** Under `explore`, whether the undisturbed run gave it. */
  usual?: boolean;
  /** Under `explore`, what changed places to give it, if it is not the usual one and that is known. */
  swap?: Swap | null;
  /** Under `explore`, the token that shows this outcome again. */
  replay?: string;
  /** How often that token did so when it was tried. */
  replayed?: { count: number; trials: number };
}

export interface Group {
  outcome: Omit<Outcome, 'share'>;
  key: string;
}

const MAX_OUTCOMES = 1000;
/** Once this much output is held, later outcomes keep only `SHORT_BYTES`. */
const ROOM_BYTES = 1 << 24;
const SHORT_BYTES = 1 << 12;
const STDERR_BYTES = 1 << 11;

export function hasFailed({ exitCode, timedOut }: Pick<Outcome, 'exitCode' | 'timedOut'>): boolean {
  return exitCode !== 0 || timedOut;
}

/** Groups trials by outcome, in bounded memory. */
export class Tally {
  trials: number = 0;
  /** Those that did not exit with 0 in time. */
  failed: number = 0;
  /** Trials whose outcome came after `MAX_OUTCOMES` others. */
  ungrouped: number = 0;
  /** Whether any trial started a Node, if that could be told. */
  startedNode: boolean | undefined;
  /** For each reason that a Node ran without the agent, the first such Node. */
  readonly unwatched: Unwatched[] = [];
  readonly #groups = new Map<string, Group>();
  #room = ROOM_BYTES;

  /** Commonest first. */
  get groups(): Group[] {
    return [...this.#groups.values()].sort((a, b) => b.outcome.count - a.outcome.count);
  }

  get outcomes(): Outcome[] {
    return this.groups.map(({ outcome }) => ({
      ...outcome,
      share: share(outcome.count, this.trials),
    }));
  }

  add(trial: Trial): Group | undefined {
    this.trials++;
    if (hasFailed(trial)) this.failed++;
    this.startedNode ||= trial.startedNode;
    for (const each of trial.unwatched) {
      const known = this.unwatched.some(({ reason }) => reason === each.reason);
      if (!known && this.unwatched.length < MAX_OUTCOMES) this.unwatched.push(each);
    }
    const group = this.#groups.get(trial.key) ?? this.#open(trial);
    if (group) group.outcome.count++;
    else this.ungrouped++;
    return group;
  }

  #open({ key, stdout, stderr, exitCode, signal, timedOut }: Trial): Group | undefined {
    if (this.#groups.size >= MAX_OUTCOMES) return undefined;
    const kept = stdout.kept(Math.max(this.#room, SHORT_BYTES));
    this.#room -= kept.length;
    const texts = {
      stdout: String(kept),
      truncated: kept.length < stdout.bytes,
      stderr: String(stderr.kept(STDERR_BYTES)),
      failure: hasFailed({ exitCode, timedOut })
        ? failureIn(String(stderr.kept()), String(stdout.kept()))
        : null,
    };
    const group = { key, outcome: { ...texts, exitCode, signal, timedOut, count: 0 } };
    this.#groups.set(key, group);
    return group;
  }
}
