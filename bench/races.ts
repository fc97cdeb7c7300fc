import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Outcome, type RaceOptions, race, sweep } from 'uvscope';
import { compare, nodeMs, nsEach, ROOT, script, target } from './measure';

const RUNS = 30;

function programs(kind: string): [string, string][] {
  const folder = join(ROOT, 'bench', 'races', kind);
  return readdirSync(folder).map((name) => [name, join(folder, name)]);
}

async function outcomes(path: string, options: RaceOptions): Promise<Outcome[]> {
  return (await race(path, options)).results[0]?.outcomes ?? [];
}

/** The share of runs that showed the bug, and the commonest outcome that did. */
async function bugs(path: string, options: RaceOptions): Promise<[number, Outcome | undefined]> {
  const found = (await outcomes(path, options)).filter(({ stdout }) => stdout.includes('BUG'));
  return [found.reduce((sum, { share }) => sum + share.value, 0), found[0]];
}

export async function exploring(): Promise<void> {
  const seed = Number(process.env.SEED ?? 1);
  const row = (name: string, cells: string[]): void =>
    console.log(`  ${name.padEnd(28)}${cells.map((cell) => cell.padStart(10)).join('')}`);
  const percents = (rates: number[]): string[] =>
    rates.map((rate) => `${(100 * rate).toFixed(0)}%`);
  console.log(`\nRuns that show a rare race, of ${RUNS} each, with seed ${seed}`);
  row('', ['plain', 'explore', 'replay']);
  const all: number[][] = [];
  for (const [name, path] of programs('rare')) {
    const [plain] = await bugs(path, { trials: RUNS });
    const [explored, outcome] = await bugs(path, { trials: RUNS, explore: true, seed });
    const [replayed] = outcome ? await bugs(path, { trials: RUNS, replay: outcome.replay }) : [0];
    all.push([plain, explored, replayed]);
    row(name, percents([plain, explored, replayed]));
  }
  const column = (i: number): number[] => all.map((rates) => rates[i] as number);
  row('mean', percents([0, 1, 2].map((i) => column(i).reduce((a, b) => a + b) / all.length)));
  target('races not found', column(1).filter((rate) => rate === 0).length, 'at most', 0);
  target('worst replay', Math.min(...column(2)), 'at least', 0.9);
  let blamed = 0;
  for (const [, path] of programs('sound')) {
    if ((await outcomes(path, { trials: RUNS, explore: true, seed })).length > 1) blamed++;
  }
  target('sound programs blamed', blamed, 'at most', 0);
}

export async function trials(): Promise<void> {
  const pair = script('pair.js', 'setTimeout(() => {}, 0); setImmediate(() => {});');
  const us = async (count: number, work: () => unknown): Promise<number> =>
    (await nsEach(count, work)) / 1000;
  const { env } = process;
  process.env = { PATH: env.PATH }; // as nodeMs has it
  const each = await compare(
    'One trial of a timer against an immediate (µs)',
    {
      'a fresh process': () =>
        us(30, async () => {
          for (let i = 0; i < 30; i++) await nodeMs(pair);
        }),
      race: () => us(30, () => race(pair, { trials: 30 })),
      sweep: () => us(3300, () => sweep()),
    },
    3,
  );
  process.env = env;
  target('fresh process / sweep', each['a fresh process'] / each.sweep, 'at least', 20);
}
