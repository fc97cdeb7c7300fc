import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const ROOT: string = join(__dirname, '..', '..');

/** One round of a contender. Returns its figure: nanoseconds, unless the table says otherwise. */
export type Round = () => number | Promise<number>;

export function median(values: number[]): number {
  return [...values].sort((a, b) => a - b)[values.length >> 1] as number;
}

/** The time that `work` takes, divided by `count`. */
export async function nsEach(count: number, work: () => unknown): Promise<number> {
  const from = performance.now();
  await work();
  return ((performance.now() - from) * 1e6) / count;
}

/** Takes turns, so that a slow spell of the machine falls on all alike. The first round warms up. */
export async function compare<Name extends string>(
  title: string,
  contenders: Record<Name, Round>,
  rounds: number = 9,
): Promise<Record<Name | 'noise', number>> {
  const entries = Object.entries<Round>(contenders).map(([name, round]) => ({
    name,
    round,
    figures: [] as number[],
  }));
  for (let i = 0; i <= rounds; i++) {
    for (const { round, figures } of entries) {
      globalThis.gc?.();
      const figure = await round();
      if (i > 0) figures.push(figure);
    }
  }
  console.log(`\n${title}`);
  for (const { name, figures } of entries) {
    const range = `${Math.min(...figures).toFixed(0)} to ${Math.max(...figures).toFixed(0)}`;
    console.log(`  ${name.padEnd(44)}${median(figures).toFixed(1).padStart(12)}   (${range})`);
  }
  const medians = entries.map(({ name, figures }) => [name, median(figures)]);
  // Half the range of the first contender, as a share of its median.
  const first = entries[0]?.figures ?? [];
  const noise = (Math.max(...first) - Math.min(...first)) / 2 / median(first);
  return { ...Object.fromEntries(medians), noise };
}

export function target(
  name: string,
  ratio: number,
  bound: 'at most' | 'at least',
  limit: number,
): void {
  const met = bound === 'at most' ? ratio <= limit : ratio >= limit;
  console.log(`  ${met ? 'met   ' : 'MISSED'} ${name}: ${ratio.toFixed(3)} (${bound} ${limit})`);
}

/** Makes `count` iterations of Node's own loop. */
export function immediateChain(count: number, each?: () => void): Promise<void> {
  return new Promise((resolve) => {
    let left = count;
    const next = (): void => {
      each?.();
      if (--left > 0) setImmediate(next);
      else resolve();
    };
    setImmediate(next);
  });
}

export const CLI: string = join(ROOT, 'dist', 'cli', 'main.js');

/** Saves a script for the benchmarks, and returns its path. */
export function script(name: string, source: string): string {
  const path = join(__dirname, 'scripts', name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, source);
  return path;
}

/** Settings such as NODE_EXTRA_CA_CERTS slow every start-up, which would flatter our share of it. */
export const BARE_ENV: NodeJS.ProcessEnv = { PATH: process.env.PATH };

/** Runs Node, and returns the milliseconds that it took. */
export async function nodeMs(...args: string[]): Promise<number> {
  const options = { env: BARE_ENV, stdio: 'ignore', cwd: __dirname } as const;
  return (await nsEach(1, () => execFileSync(process.execPath, args, options))) / 1e6;
}

/** Calls `set` that many times, and settles when each has called back. */
export function allCalled(
  count: number,
  set: (callback: () => void, index: number) => unknown,
): Promise<void> {
  return new Promise((resolve) => {
    let left = count;
    for (let i = 0; i < count; i++) set(() => --left === 0 && resolve(), i);
  });
}
