import { codedError } from './errors';

/** Bun's `uv_*` functions abort and Deno has no libuv loop, so they must never load the addon. */
export function checkPlatform(): void {
  const { bun, deno } = process.versions;
  const name = bun ? 'Bun' : deno ? 'Deno' : process.platform === 'win32' ? 'Windows' : undefined;
  if (name === undefined) return;
  const message = `uvscope needs Node.js with a Unix libuv, and does not run on ${name}`;
  throw codedError('ERR_UVSCOPE_UNSUPPORTED', message);
}
