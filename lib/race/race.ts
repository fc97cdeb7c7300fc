import { checkWorkOptions, type WorkOptions } from '../child/job';
import { reachOf } from '../child/launch';
import type { Unwatched } from '../child/messages';
import { findProgram, type ProgramOptions } from '../child/program';
import { findRuntimes, header, type ResultHeader, type Runtime } from '../child/runtime';
import { repeat, runTrial } from '../child/trial';
import { argumentError } from '../common/errors';
import { checkChoice, checkInteger } from '../common/validate';
import type { Side } from './contests';
import { ContestLog, type Explanation } from './explain';
import { exploreOn } from './exploration';
import { replayOf } from './replay';
import type { Coverage } from './search/search';
import { DEFAULT_MAX_DELAY_MS } from './search/token';
import type { RaceSetup } from './steered';
import { type Outcome, Tally } from './tally';

export interface RaceOptions extends ProgramOptions, WorkOptions {
  /** For each Node. 100 by default, and 10 under `replay`. `explore` ends sooner if it can. */
  trials?: number | undefined;
  /** The Nodes to compare. This one by default. */
  node?: string | readonly string[] | undefined;
  /** How many trials run at once. 1 by default, since load shifts the odds. */
  jobs?: number | undefined;
  /** The time limit of one trial. 10,000 by default. */
  timeoutMs?: number | undefined;
  /** `'exit-code'` ignores the output, for test runners, which print times. */
  by?: 'output' | 'exit-code' | undefined;
  /** Add instrumented runs that say why each side won. */
  explain?: boolean | undefined;
  force?: Side | undefined;
  explore?: boolean | undefined;
  /** Any but 1, the default, shuffles the changes of `explore` that are about as likely as each other. */
  seed?: number | undefined;
  /** The most that `explore` delays one run by, in all. 750 by default. */
  maxDelayMs?: number | undefined;
  /** A token from an explored outcome. */
  replay?: string | undefined;
}

/** The trials on one Node. */
export interface RaceRun {
  node: string;
  libuv: string;
  path: string;
  trials: number;
  /** Those that were signalled, timed out or did not exit with 0. */
  failed: number;
  /** Commonest first. */
  outcomes: Outcome[];
  /** Trials whose outcome came after 1,000 others, and is not listed. */
  ungrouped: number;
  /** False if the command was not seen to start a Node, and `null` if that could not be told. */
  startedNode: boolean | null;
  /** The Nodes that could not be forced or explored: the first for each reason. */
  unwatched: Unwatched[];
  /** Under `explore`, how much of the search was done. */
  coverage?: Coverage;
  /** Under `replay`, the trials in which the token's event occurred. */
  applied?: number;
  /** Under `force`, how the contests of the counted trials went. */
  forced?: Explanation[];
  /** Under `explain`, how they went in further runs, which are not counted. */
  explained?: { trials: number; contests: Explanation[] };
}

export interface RaceResult extends ResultHeader {
  script: string;
  args: readonly string[];
  by: 'output' | 'exit-code';
  /** Whether the agent, in the trials that had one, went into workers and child Nodes. */
  children: boolean;
  /** How uvscope interfered with the counted trials, if it did. */
  interference: 'force timer' | 'force immediate' | 'explore' | 'replay' | null;
  /** Whether the signal ended it early. */
  interrupted: boolean;
  results: RaceRun[];
}

const EXPLAINED_TRIALS = 20;

function checkInterference({ force, explore, replay }: RaceOptions): RaceResult['interference'] {
  if (force !== undefined) checkChoice('force', force, ['timer', 'immediate']);
  const chosen = [
    force && (`force ${force}` as const),
    explore && 'explore',
    replay !== undefined && 'replay',
  ] as const;
  const [first = null, ...others] = chosen.filter((name) => typeof name === 'string');
  if (others.length === 0) return first;
  throw argumentError('value', 'options', 'one of force, explore and replay at most', [
    first,
    ...others,
  ]);
}

/** Runs a script or a command in many fresh processes, and counts the outcomes that it gives. */
export async function race(script: string, options: RaceOptions = {}): Promise<RaceResult> {
  const program = findProgram(script, options);
  checkWorkOptions(options);
  const interference = checkInterference(options);
  const { jobs = 1, timeoutMs = 10_000, by = 'output', force, signal } = options;
  const { seed = 1, maxDelayMs = DEFAULT_MAX_DELAY_MS } = options;
  const replay = options.replay === undefined ? undefined : replayOf(options.replay);
  // A token means what it did when it was made, and following was then a choice for a script.
  const steered = replay?.version === 1 ? program.kind !== 'script' : interference !== null;
  const { children = steered || Boolean(options.explain) } = options;
  const { trials = replay ? 10 : 100 } = options;
  checkInteger('seed', seed, 0, 2 ** 32 - 1);
  checkInteger('maxDelayMs', maxDelayMs, 1, 600_000);
  checkInteger('trials', trials, 1, 10_000_000);
  checkInteger('jobs', jobs, 1, 256);
  checkInteger('timeoutMs', timeoutMs, 1, 2 ** 31 - 1);
  checkChoice('by', by, ['output', 'exit-code']);
  const runtimes = await findRuntimes(options.node, program);

  const choseNode = [options.node ?? []].flat().length > 0;
  const reach = reachOf(program, children);
  const sides = runtimes.map((runtime) => ({
    setup: { runtime, program, choseNode, timeoutMs, by, reach, signal } satisfies RaceSetup,
    tally: new Tally(),
    forced: new ContestLog(),
    explained: new ContestLog(),
    explainedTrials: 0,
    applied: 0,
    coverage: undefined as Coverage | undefined,
  }));
  const extra = options.explain ? EXPLAINED_TRIALS : 0;
  let done = 0;
  /** The Nodes take turns, so that a slow spell of the machine falls on all alike. */
  const onEach = (
    count: number,
    work: (side: (typeof sides)[0], setup: RaceSetup) => Promise<void>,
  ): Promise<void> =>
    repeat(count * sides.length, jobs, signal, async (i, cut) => {
      const side = sides[i % sides.length] as (typeof sides)[0];
      await work(side, { ...side.setup, signal: cut });
      options.onProgress?.(++done, (trials + extra) * sides.length);
    });

  for (const side of options.explore ? sides : []) {
    const onTrial = (left: number): void => {
      const rest = Math.min(left, trials - side.tally.trials);
      const later = (sides.length - 1 - sides.indexOf(side)) * trials + extra * sides.length;
      options.onProgress?.(++done, done + rest + later);
    };
    side.coverage = await exploreOn(side.setup, side.tally, {
      trials,
      jobs,
      seed,
      maxDelayMs,
      onTrial,
    });
  }
  await onEach(options.explore ? 0 : trials, async (side, setup) => {
    const looksForNode = program.kind === 'command' && !side.tally.startedNode;
    const replayed = await replay?.run(setup);
    if (replayed?.applied) side.applied++;
    const trial = replay
      ? replayed?.trial
      : await (force ? side.forced.runTrial(setup, force) : runTrial({ ...setup, looksForNode }));
    if (trial) side.tally.add(trial);
  });
  await onEach(extra, async (side, setup) => {
    if (await side.explained.runTrial(setup, null)) side.explainedTrials++;
  });

  const results = sides.map(
    ({ setup, tally, forced, explained, explainedTrials, applied, coverage }): RaceRun => ({
      ...setup.runtime,
      trials: tally.trials,
      failed: tally.failed,
      outcomes: tally.outcomes,
      ungrouped: tally.ungrouped,
      startedNode: program.kind !== 'command' || (tally.startedNode ?? null),
      unwatched: tally.unwatched,
      ...(coverage && { coverage }),
      ...(replay && { applied }),
      ...(force && { forced: forced.explanations }),
      ...(options.explain && {
        explained: { trials: explainedTrials, contests: explained.explanations },
      }),
    }),
  );
  const interrupted = signal?.aborted ?? false;
  return {
    ...header(runtimes[0] as Runtime),
    script,
    args: program.args,
    by,
    children,
    interference,
    interrupted,
    results,
  };
}
