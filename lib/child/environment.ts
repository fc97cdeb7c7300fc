// How a run gets into a Node: two variables, which the agent takes out again as it starts. So a
// watched Node sees the environment that it was meant to have.
import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import * as util from 'node:util';
import { getEnvironmentData, setEnvironmentData } from 'node:worker_threads';
import { toJson } from '../common/json';
import { shellWord } from '../common/shell';
import type { Run } from './messages';
import { RUNS_KEY } from './names';

type Env = NodeJS.ProcessEnv;

/** A process that is about to be started. */
export interface Spawning {
  /** Its file and arguments. For a shell, one of them is the whole command line. */
  words: readonly unknown[];
  cwd?: unknown;
  uid?: unknown;
}

/** `--import` would change how the script's entry file is loaded. Node 10 cannot read quotes. */
function preloadOption({ preload }: Run): string {
  return `--require ${/[\s"\\]/.test(preload) ? `"${preload.replace(/["\\]/g, '\\$&')}"` : preload}`;
}

function runsIn(env: Env): Run[] {
  return JSON.parse(env[RUNS_KEY] ?? '[]');
}

function without(runs: Run[], run: Run): Run[] {
  return runs.filter(({ channel }) => channel !== run.channel);
}

/** The runs whose agents are in this thread and follow into all that it starts. */
export function followedRuns(): Run[] {
  return (getEnvironmentData(RUNS_KEY) as Run[] | undefined) ?? [];
}

/** Adds to `followedRuns`, which this thread's workers inherit. */
export function addFollowedRun(run: Run): void {
  setEnvironmentData(RUNS_KEY, [...without(followedRuns(), run), run]);
}

/** Why the process would fail if it were told to load the agent, if it would. */
export function obstacle({ words, uid }: Spawning, env: Env): string | undefined {
  if (typeof uid === 'number' && uid !== process.getuid?.()) return 'it runs as another user';
  const line = `${words.join(' ')} node ${env.NODE_OPTIONS} `;
  const restricted = /node.*\s--(experimental-)?permission\s/s.test(line);
  return restricted && !(line.includes(' --allow-addons') && / --allow-fs-read=['"]?\*/.test(line))
    ? "Node's permission model forbids the agent; it needs --allow-addons and --allow-fs-read=*"
    : undefined;
}

/** The files that `--env-file` names. A shell's command line is first split into words. */
function envFiles({ words }: Spawning): string[] {
  const all = words.map(String).flatMap((word) => {
    if (!/\s--env-file/.test(word)) return [word];
    return (word.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((each) => each.replace(/["']/g, ''));
  });
  return all.flatMap((word, i) => {
    const flag = /^--env-file(?:-if-exists)?(?:=(.*))?$/s.exec(word);
    return flag ? (flag[1] ?? all[i + 1] ?? []) : [];
  });
}

/** Node ignores the NODE_OPTIONS of an `--env-file` once the variable is set, so they must be kept. */
function optionsInEnvFiles(spawning: Spawning): string | undefined {
  const { parseEnv } = util as { parseEnv?: (text: string) => Env };
  let options: string | undefined;
  for (const file of envFiles(spawning)) {
    try {
      const path = resolve(typeof spawning.cwd === 'string' ? spawning.cwd : '', file);
      options = parseEnv?.(readFileSync(path, 'utf8')).NODE_OPTIONS ?? options;
    } catch {} // Node itself will say what is wrong with the file
  }
  return options;
}

/** Whether a Node that was started with `env` was told to load the agent of `run`. */
export function hasRun(env: Env, run: Run): boolean {
  const listed = env[RUNS_KEY]?.includes(JSON.stringify(run.channel));
  return Boolean(listed && env.NODE_OPTIONS?.includes(preloadOption(run)));
}

/** Reads `NAME=value` strings. */
export function fromPairs(pairs: readonly string[]): Env {
  return Object.fromEntries(pairs.map((pair) => pair.split(/=(.*)/s)));
}

/** Makes a Node that is given `env` load the preload, before any other. */
export function addPreload(env: Env, run: Run): void {
  const [option, others] = [preloadOption(run), env.NODE_OPTIONS];
  if (others?.includes(option)) return;
  env.NODE_OPTIONS = others === undefined ? option : `${option} ${others}`;
}

/** Changes `env`, so that the agent of `run` starts in any Node that inherits it. */
export function addRun(env: Env, run: Run, spawning: Spawning): void {
  env.NODE_OPTIONS ??= optionsInEnvFiles(spawning);
  addPreload(env, run);
  addShim(env, run, spawning);
  const others = without(runsIn(env), run);
  env[RUNS_KEY] = toJson([...others, run]);
}

/**
 * A package's script may set NODE_OPTIONS in its command line, where no agent can see it. Such a
 * shell gets a `node` at the head of its `PATH` that puts the preload back.
 */
function addShim(env: Env, run: Run, { words }: Spawning): void {
  const [, flag, line] = words;
  if (flag !== '-c' || !String(line).includes('NODE_OPTIONS=') || env.PATH === undefined) return;
  env.PATH = `${run.shims}:${env.PATH}`;
}

/** The text of that `node`. It takes its own folder off `PATH`, to find the real one. */
export function shimScript(run: Run): string {
  return `#!/bin/sh
uvscope_option=${shellWord(preloadOption(run))} uvscope_shims=${shellWord(run.shims)}
case "$NODE_OPTIONS" in *"$uvscope_option"*) ;; *) export NODE_OPTIONS="$uvscope_option\${NODE_OPTIONS+ $NODE_OPTIONS}" ;; esac
case "$PATH" in *"$uvscope_shims:"*) PATH="\${PATH%%"$uvscope_shims:"*}\${PATH#*"$uvscope_shims:"}" ;; esac
exec node "$@"
`;
}

/** Undoes `addRun` or `addPreload`. */
export function removeRun(env: Env, run: Run): void {
  if (env.PATH?.includes(run.shims)) env.PATH = env.PATH.replace(`${run.shims}:`, '');
  const others = without(runsIn(env), run);
  if (others.length > 0) env[RUNS_KEY] = toJson(others);
  else delete env[RUNS_KEY];
  if (others.some(({ preload }) => preload === run.preload)) return;
  const [option, options] = [preloadOption(run), env.NODE_OPTIONS];
  if (options === option) delete env.NODE_OPTIONS;
  else if (options) env.NODE_OPTIONS = options.replace(`${option} `, '').replace(` ${option}`, '');
}
