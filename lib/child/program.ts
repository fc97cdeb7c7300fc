// What a user means by the name that they give a command.

import { accessSync, constants, statSync } from 'node:fs';
import { basename, delimiter, join, resolve } from 'node:path';
import { argumentError, codedError } from '../common/errors';
import { readOpening } from '../common/opening';
import { ROOT } from '../common/root';
import { shellWord } from '../common/shell';
import { checkBoolean, checkOptions, checkPath, checkSignal } from '../common/validate';

/** The options of every function that runs a user's program. */
export interface ProgramOptions {
  /** The arguments of the script or the command. */
  args?: readonly string[];
  /** Whether its workers and child Nodes are watched too. */
  children?: boolean | undefined;
  /** Stops the work early. The result holds what there was. */
  signal?: AbortSignal | undefined;
}

export interface Program {
  /** A `script` is given to Node. `node` is a command that is Node itself. uvscope wrote `own`. */
  kind: 'script' | 'node' | 'command' | 'own';
  /** As it was given. */
  name: string;
  /** The file that it comes to. */
  file: string;
  args: readonly string[];
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The file that a shell would run for `name`. */
export function findExecutable(name: string): string | undefined {
  const folders = name.includes('/') ? ['.'] : (process.env.PATH ?? '').split(delimiter);
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

export function isNodeName(path: string): boolean {
  return /^node(js)?[\d.-]*$/.test(basename(path));
}

/** Whether it is a binary or a shell script, which Node would only fail to parse. */
function isForeign(file: string): boolean {
  if (/\.[cm]?[jt]sx?$/.test(file) || !isExecutable(file)) return false;
  const opening = readOpening(file, 256);
  return opening.includes('\0') || /^#!(?!.*node)/.test(opening);
}

function findScript(name: string): string | undefined {
  try {
    const file = require.resolve(resolve(name));
    return isForeign(file) ? undefined : file;
  } catch {
    return undefined;
  }
}

function nextStep(name: string): string {
  if (/\s/.test(name) && findExecutable(name.split(/\s/)[0] as string)) {
    return 'Give the command and its arguments as separate words, without the quotes';
  }
  return isExecutable(join('node_modules', '.bin', name))
    ? `It is installed in this project, so try npx ${shellWord(name)}`
    : 'Give the path of a script, or a command such as npm start';
}

/** Checks the common options, and finds the script of that name, or else the command. */
export function findProgram(name: string, options: ProgramOptions = {}): Program {
  checkPath('script', name);
  checkOptions(options);
  checkSignal(options.signal);
  checkBoolean('children', options.children);
  const { args = [] } = options;
  if (!Array.isArray(args) || args.some((arg) => typeof arg !== 'string' || arg.includes('\0'))) {
    throw argumentError('type', 'args', 'an array of strings', args);
  }
  const script = findScript(name);
  if (script) return { kind: 'script', name, file: script, args };
  const file = findExecutable(name) ?? (isExecutable(name) ? resolve(name) : undefined);
  if (file) return { kind: isNodeName(file) ? 'node' : 'command', name, file, args };
  const message = `Cannot find the script '${name}', or a command of that name on PATH. ${nextStep(name)}`;
  throw codedError('ERR_UVSCOPE_SCRIPT_NOT_FOUND', message);
}

/** One of uvscope's own scripts, by its path in dist/. */
export function ownProgram(path: string, args: readonly string[] = []): Program {
  const file = join(ROOT, 'dist', path);
  return { kind: 'own', name: file, file, args };
}
