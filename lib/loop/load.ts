import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { codedError } from '../common/errors';
import { checkPlatform } from '../common/platform';
import { ROOT } from '../common/root';
import { shellWord } from '../common/shell';

/** Why the addon did not load, and what to do about it. */
function explain(cause: NodeJS.ErrnoException): string {
  const permission = (process as { permission?: { has(scope: string, path: string): boolean } })
    .permission;
  if (permission && (cause.code === 'ERR_DLOPEN_DISABLED' || !permission.has('fs.read', ROOT))) {
    return `Node's permission model forbids it. Run Node with --allow-addons --allow-fs-read=${shellWord(ROOT)}`;
  }
  if (cause.code === 'ERR_DLOPEN_DISABLED') {
    return 'Node was started with --no-addons. Take that off its command line and out of NODE_OPTIONS';
  }
  if (!existsSync(join(ROOT, 'native', 'layout.h'))) {
    return (
      'this copy of uvscope has been bundled or moved away from its package, where the addon is. ' +
      "Mark it as external, as with esbuild's --external:uvscope, and install it beside the bundle"
    );
  }
  return (
    `${String(cause.message).trim().split('\n')[0]}\n` +
    'Build it from source (this needs Python, make and a C++17 compiler) with:\n' +
    `  npm run install --prefix ${shellWord(ROOT)}`
  );
}

export function loadAddon<Addon>(): Addon {
  checkPlatform();
  try {
    const addon = (require('node-gyp-build') as (root: string) => Addon & object)(ROOT);
    // In a bundle, ROOT is some other folder, which may have an addon of its own.
    if (!('openLoop' in addon)) throw new Error(`The addon in ${ROOT} is not uvscope's`);
    // V8 keeps an object that was built one function at a time as a hash table, and a copy is faster.
    return { ...addon };
  } catch (cause) {
    const message = `uvscope's addon did not load: ${explain(cause as NodeJS.ErrnoException)}`;
    throw codedError('ERR_UVSCOPE_LOAD_FAILED', message, Error, { cause });
  }
}
