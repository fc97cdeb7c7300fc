import { delimiter, resolve } from 'node:path';
import type { KeeperJob } from '../loop/system';
import { addRun, followedRuns, obstacle, shimScript } from './environment';
import type { RunFolder } from './folder';
import type { Run } from './messages';
import { findExecutable, type Program } from './program';
import type { Runtime } from './runtime';

/** A program, and the Node to run it with. */
export interface Target {
  program: Program;
  runtime: Runtime;
  /** Whether the user chose that Node, so that a command must be made to use it. */
  choseNode?: boolean;
  /** Changes to this process's environment. */
  env?: NodeJS.ProcessEnv;
}

export interface CommandLine extends Pick<KeeperJob, 'file' | 'argv' | 'env'> {
  /** Why the agent was left out, if it had to be. */
  obstacle: string | undefined;
}

/** What to execute for `target`, with the agent of `run` in it. `folder` is made on first use. */
export function commandLine(
  { program, runtime, choseNode = false, env: changes }: Target,
  run: Run | undefined,
  folder: () => RunFolder,
): CommandLine {
  const { kind, name, args } = program;
  const env = { ...process.env, ...changes };
  const isScript = kind === 'script' || kind === 'own';
  const file = isScript || (kind === 'node' && choseNode) ? runtime.path : program.file;
  if (kind === 'own') {
    // A job is its own agent, and is told of its run directly.
    const argv = [file, name, ...args, ...(run ? [JSON.stringify(run)] : [])];
    return { file, argv, env, obstacle: undefined };
  }
  // The script is given as it was named, since Node shows it so in `process.argv`.
  const argv = isScript ? [file, resolve(name), ...args] : [choseNode ? file : name, ...args];
  if (choseNode && !isScript) {
    folder().offerNode(findExecutable(runtime.path) ?? runtime.path);
    env.PATH = `${folder().path}${delimiter}${env.PATH ?? ''}`;
  }
  if (run && run.reach !== 'none') folder().writeShim(shimScript(run));
  const spawning = { words: isScript ? [] : argv };
  const reason = obstacle(spawning, env);
  // If this process is itself being watched, those agents follow into the program too.
  for (const each of reason ? [] : [...followedRuns(), ...(run ? [run] : [])]) {
    addRun(env, each, spawning);
  }
  return { file, argv, env, obstacle: run && reason };
}
