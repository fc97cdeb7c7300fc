import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { explore, type Outcome, type RaceOptions, type RaceRun, race } from 'uvscope';
import { BARE_ENV, compare, median, nodeMs, nsEach, ROOT, script, target } from './measure';

const REPLAYS = 20;
const PEER_RUNS = 15;
const SOUND_SEEDS = 20;
/** The path of NACD's lib/cli/cli.js. It is not on npm, and without it its column is left out. */
const { NACD } = process.env;

const scriptsIn = (folder: string): string[] =>
  readdirSync(folder)
    .filter((name) => /\.m?js$/.test(name) && !name.startsWith('peer-'))
    .map((name) => join(folder, name));

const own = (kind: string): string[] => scriptsIn(join(ROOT, 'bench', 'races', kind));

/** Their old dependencies are installed in a copy, and are never the project's. */
function drivers(): string[] {
  const cwd = join(__dirname, 'packages');
  cpSync(join(ROOT, 'bench', 'races', 'packages'), cwd, { recursive: true });
  execFileSync('npm', ['install', '--silent', '--ignore-scripts'], { cwd });
  return scriptsIn(cwd);
}

const isBug = ({ stdout, exitCode }: Pick<Outcome, 'stdout' | 'exitCode'>): boolean =>
  exitCode === 7 || stdout.includes('BUG');

async function runOf(path: string, options: RaceOptions): Promise<RaceRun> {
  return (await race(path, options)).results[0] as RaceRun;
}

/** The fewest trials that show the bug, and the time that they take. */
async function firstFailure(path: string): Promise<{ runs: number; ms: number } | undefined> {
  for (const runs of [2, 3, 4, 5, 6, 8, 12, 20, 50, 100]) {
    const [controller, from] = [new AbortController(), performance.now()];
    const onProgress = (done: number): unknown => done === runs && controller.abort();
    const { outcomes } = await runOf(path, {
      explore: true,
      trials: runs,
      signal: controller.signal,
      onProgress,
    });
    if (outcomes.some(isBug)) return { runs, ms: performance.now() - from };
  }
  return undefined;
}

async function replayRate(path: string): Promise<number> {
  const replay = (await runOf(path, { explore: true, trials: 20 })).outcomes.find(isBug)?.replay;
  if (replay === undefined) return 0;
  const busy = [0, 1].map(() => spawn(process.execPath, ['-e', 'for (;;);']));
  const { outcomes } = await runOf(path, { replay, trials: REPLAYS });
  for (const each of busy) each.kill();
  return outcomes.filter(isBug).reduce((sum, { share }) => sum + share.value, 0);
}

function peersMs(cli: string, original: string): number {
  // It knows Node's modules only by their bare names.
  const source = readFileSync(original, 'utf8').replaceAll("'node:", "'");
  const path = join(__dirname, 'packages', `peer-${basename(original)}`);
  writeFileSync(path, source);
  const from = performance.now();
  for (let run = 0; run < PEER_RUNS; run++) {
    const options = {
      cwd: __dirname,
      env: { ...BARE_ENV, HOME: __dirname },
      encoding: 'utf8',
      timeout: 10_000,
    } as const;
    const { stdout, status } = spawnSync(process.execPath, [cli, 'plain2', 'node', path], options);
    if (isBug({ stdout, exitCode: status })) return performance.now() - from;
  }
  return Infinity;
}

function plainMs(path: string): number {
  const timed = (): number => {
    const from = performance.now();
    spawnSync(process.execPath, [path], { env: BARE_ENV });
    return performance.now() - from;
  };
  return median([timed(), timed(), timed()]);
}

export async function exploring(): Promise<void> {
  const paths = [...own('kinds'), ...drivers(), ...own('rare')];
  process.env = BARE_ENV;
  const row = (name: string, cells: string[]): void =>
    console.log(`  ${name.padEnd(26)}${cells.map((cell) => cell.padStart(12)).join('')}`);
  console.log(
    '\nTo the first failure: runs, and time in plain runs. Replays are with both cores busy.',
  );
  row('', ['runs', 'time', 'replay', ...(NACD ? ["NACD's time"] : [])]);
  const rows: number[][] = [];
  for (const path of paths) {
    const [plain, found] = [plainMs(path), await firstFailure(path)];
    const cells = [
      found?.runs ?? Infinity,
      (found?.ms ?? Infinity) / plain,
      await replayRate(path),
    ];
    if (NACD) cells.push(peersMs(NACD, path) / plain);
    rows.push(cells);
    row(
      basename(path),
      cells.map((cell, i) => cell.toFixed(i === 0 ? 0 : 2)),
    );
  }
  const column = (i: number): number[] => rows.map((cells) => cells[i] as number);
  target('races not found', column(0).filter((runs) => runs === Infinity).length, 'at most', 0);
  target('median runs', median(column(0)), 'at most', 5);
  target('median time / a plain run', median(column(1)), 'at most', 15);
  target('worst replay', Math.min(...column(2)), 'at least', 0.95);
  const both = rows.filter((cells) => Number.isFinite(cells[3]));
  const [ours, peers] = [1, 3].map((i) => median(both.map((cells) => cells[i] as number))) as [
    number,
    number,
  ];
  if (NACD) target("NACD's median time / ours, where it found one", peers / ours, 'at least', 2);
}

export async function sound(): Promise<void> {
  const generate: (seed: number) => string = require(join(ROOT, 'bench', 'races', 'generate.js'));
  const from = Number(process.env.SEED ?? 1) * SOUND_SEEDS;
  const generated = Array.from({ length: SOUND_SEEDS }, (_, i) =>
    script(`sound-${i}.js`, generate(from + i)),
  );
  let [blamed, trials] = [0, 0];
  for (const path of [...own('sound'), ...generated]) {
    const run = await runOf(path, { explore: true });
    trials += run.trials;
    if (run.outcomes.length > 1 || run.failed > 0) blamed++;
  }
  console.log(`\nSound programs, in ${trials} trials`);
  target('programs blamed', blamed, 'at most', 0);
}

export async function inThread(): Promise<void> {
  for (const count of [2, 20]) {
    const test = (): unknown => Promise.all(Array.from({ length: count }, () => stat('.')));
    const path = script(
      'stats.js',
      `for (let i = 0; i < ${count}; i++) require('node:fs/promises').stat('.');`,
    );
    const us = await compare(
      `One trial of ${count} file operations at once (µs)`,
      {
        'a fresh process': async () => 1000 * (await nodeMs(path)),
        'explore()': async () => {
          let trials = 0;
          const ns = await nsEach(1, async () => {
            trials = (await explore(test, { trials: 200 })).trials;
          });
          return ns / 1000 / trials;
        },
      },
      5,
    );
    target('fresh process / explore()', us['a fresh process'] / us['explore()'], 'at least', 10);
  }
}
