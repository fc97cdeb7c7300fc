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
import { fromToken, type Plan, planFor, toToken } from './plan';
import { chooseTokens } from './replay';
import { type RaceSetup, runSteered } from './steered';
import { type Outcome, Tally } from './tally';

export interface RaceOptions extends ProgramOptions, WorkOptions {
  /** For each Node. 100 by default, 60 under `explore` and 10 under `replay`. */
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
  /** Chooses the delays of `explore`. 1 by default. */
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
  /** Commonest first. */
  outcomes: Outcome[];
  /** Trials whose outcome came after 1,000 others, and is not listed. */
  ungrouped: number;
  /** False if the command was not seen to start a Node, and `null` if that could not be told. */
  startedNode: boolean | null;
  /** The Nodes that could not be forced or explored: the first for each reason. */
  unwatched: Unwatched[];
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

/** Returns the delays of each trial, if there are to be any. */
function planner({
  explore,
  replay,
  seed = 1,
  maxDelayMs = 750,
}: RaceOptions): (index: number) => Plan | undefined {
  checkInteger('seed', seed, 0, 2 ** 32 - 1);
  checkInteger('maxDelayMs', maxDelayMs, 1, 600_000);
  const replayed = replay === undefined ? undefined : fromToken(replay);
  return (index) => (explore ? planFor(seed, index, maxDelayMs) : replayed);
}

/** Runs a script or a command in many fresh processes, and counts the outcomes that it gives. */
export async function race(script: string, options: RaceOptions = {}): Promise<RaceResult> {
  const program = findProgram(script, options);
  checkWorkOptions(options);
  const interference = checkInterference(options);
  const planOf = planner(options);
  const { jobs = 1, timeoutMs = 10_000, by = 'output', force, signal } = options;
  // A token means what it did when it was made, and following was then a choice for a script.
  const steered = interference === 'replay' ? program.kind !== 'script' : interference !== null;
  const { children = steered || Boolean(options.explain) } = options;
  const { trials = interference === 'explore' ? 60 : interference === 'replay' ? 10 : 100 } =
    options;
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
  }));
  const extra = options.explain ? EXPLAINED_TRIALS : 0;
  let done = 0;
  /** The Nodes take turns, so that a slow spell of the machine falls on all alike. */
  const onEach = (
    count: number,
    work: (side: (typeof sides)[0], setup: RaceSetup, index: number) => Promise<void>,
  ): Promise<void> =>
    repeat(count * sides.length, jobs, signal, async (i, cut) => {
      const side = sides[i % sides.length] as (typeof sides)[0];
      await work(side, { ...side.setup, signal: cut }, Math.floor(i / sides.length));
      options.onProgress?.(++done, (trials + extra) * sides.length);
    });

  await onEach(trials, async ({ tally, forced }, setup, index) => {
    const plan = planOf(index);
    const looksForNode = program.kind === 'command' && !tally.startedNode;
    const trial = await (force
      ? forced.runTrial(setup, force)
      : plan
        ? runSteered(setup, { plan })
        : runTrial({ ...setup, looksForNode }));
    if (trial) tally.add(trial, plan && toToken(plan), options.explore ? index === 0 : undefined);
  });
  await onEach(extra, async (side, setup) => {
    if (await side.explained.runTrial(setup, null)) side.explainedTrials++;
  });
  if (options.explore)
    for (const { setup, tally } of sides) await chooseTokens(setup, tally.groups);

  const results = sides.map(
    ({ setup, tally, forced, explained, explainedTrials }): RaceRun => ({
      ...setup.runtime,
      trials: tally.trials,
      outcomes: tally.outcomes,
      ungrouped: tally.ungrouped,
      startedNode: program.kind !== 'command' || (tally.startedNode ?? null),
      unwatched: tally.unwatched,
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
