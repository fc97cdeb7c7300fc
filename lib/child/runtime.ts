import { realpathSync } from 'node:fs';
import { codedError } from '../common/errors';
import { checkPath } from '../common/validate';
import { findExecutable, type Program } from './program';

/** A Node that programs can be run with. */
export interface Runtime {
  path: string;
  node: string;
  libuv: string;
}

/** What every result begins with. */
export interface ResultHeader {
  formatVersion: 1;
  /** The version of the Node that was measured. */
  node: string;
  libuv: string;
}

const THIS_RUNTIME: Runtime = {
  path: process.execPath,
  node: process.versions.node,
  libuv: process.versions.uv,
};

export function header({ node, libuv }: Pick<Runtime, 'node' | 'libuv'>): ResultHeader {
  return { formatVersion: 1, node, libuv };
}

function refuse(path: string, reason: string, cause?: unknown): Error {
  const message = `Cannot use '${path}' as Node: ${reason}`;
  return codedError('ERR_UVSCOPE_BAD_NODE', message, Error, { cause });
}

const REASONS: Record<string, string> = { ENOENT: 'no such file', EACCES: 'it is not executable' };

/** Asks the program at `path` what it is. */
async function describe(path: string): Promise<Runtime> {
  // Few runs come here, and loading this module is a tenth of the others' start-up.
  const { execFile } = require('node:child_process') as typeof import('node:child_process');
  let about: Record<string, string>;
  try {
    const options = { env: { ...process.env, NODE_OPTIONS: '' }, timeout: 20_000 };
    const text = await new Promise<string>((resolve, reject) =>
      execFile(path, ['-p', 'JSON.stringify(process.versions)'], options, (error, stdout) =>
        error ? reject(error) : resolve(stdout),
      ).stdin?.end(),
    );
    about = { ...JSON.parse(text) };
  } catch (cause) {
    const { code } = cause as NodeJS.ErrnoException;
    throw refuse(path, REASONS[String(code)] ?? 'it is not Node.js', cause);
  }
  const { node, uv, bun, deno } = about;
  if (!node || !uv || bun || deno) throw refuse(path, 'it is not Node.js');
  return { path, node, libuv: uv };
}

/** The Node that a command is expected to start: itself, or the one on `PATH`. */
async function runtimeOfCommand({ kind, file }: Program): Promise<Runtime> {
  const path = kind === 'node' ? file : findExecutable('node');
  if (path === undefined || realpathSync(path) === process.execPath) return THIS_RUNTIME;
  return describe(path).catch(() => THIS_RUNTIME); // the command may not need it
}

/** The Node that the `node` option names, or else the one that `program` would run on. */
export async function findRuntime(path: string | undefined, program?: Program): Promise<Runtime> {
  if (path === undefined) {
    return program && program.kind !== 'script' ? runtimeOfCommand(program) : THIS_RUNTIME;
  }
  checkPath('node', path);
  const runtime = await describe(path);
  if (Number.parseInt(runtime.node, 10) >= 18) return runtime;
  throw refuse(path, `it is version ${runtime.node}, and 18 is needed`);
}

/** For a function that compares: this Node, one other, or several. */
export function findRuntimes(
  node: string | readonly string[] | undefined,
  program?: Program,
): Promise<Runtime[]> {
  const paths = [node].flat();
  return Promise.all(
    (paths.length > 0 ? paths : [undefined]).map((path) => findRuntime(path, program)),
  );
}
