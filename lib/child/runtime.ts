import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { codedError } from '../common/errors';
import { checkPlatform } from '../common/platform';
import { checkPath } from '../common/validate';

/** A Node that scripts can be run with. */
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

export function header({ node, libuv }: Runtime): ResultHeader {
  return { formatVersion: 1, node, libuv };
}

const DESCRIBE = 'JSON.stringify(process.versions)';

/** For a function that compares: this Node, one other, or several. */
export function findRuntimes(node: string | readonly string[] | undefined): Promise<Runtime[]> {
  const paths = [node].flat();
  return Promise.all((paths.length > 0 ? paths : [undefined]).map(findRuntime));
}

/** Asks the program at `path` what it is. */
export async function findRuntime(path: string | undefined): Promise<Runtime> {
  checkPlatform();
  if (path === undefined) return THIS_RUNTIME;
  checkPath('node', path);
  const refuse = (reason: string, cause?: unknown): Error =>
    codedError('ERR_UVSCOPE_BAD_NODE', `Cannot use '${path}' as Node: ${reason}`, Error, { cause });
  let about: Record<string, string>;
  try {
    const env = { ...process.env, NODE_OPTIONS: '' };
    const asking = promisify(execFile)(path, ['-p', DESCRIBE], { env, timeout: 20_000 });
    asking.child.stdin?.end();
    about = { ...JSON.parse((await asking).stdout) };
  } catch (cause) {
    const reasons: Record<string, string> = {
      ENOENT: 'no such file',
      EACCES: 'it is not executable',
    };
    throw refuse(reasons[String((cause as { code: unknown }).code)] ?? 'it is not Node.js', cause);
  }
  const { node, uv, bun, deno } = about;
  if (!node || !uv || bun || deno) throw refuse('it is not Node.js');
  if (Number.parseInt(node, 10) < 18) throw refuse(`it is version ${node}, and 18 is needed`);
  return { path, node, libuv: uv };
}
