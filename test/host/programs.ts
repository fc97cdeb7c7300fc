import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { folder, ROOT } from '../support/child';

/** Source for `each(see, done)`, which calls `see(phase, note)` once from every kind of callback. */
export const EACH_PHASE = `
const net = require('node:net');
const failToConnect = (then) => net.connect('/nonexistent/socket').on('error', then);
function each(see, done = () => {}) {
  setTimeout(() => {
    see('timers');
    failToConnect(() => see('pending', 'before poll')).on('close', () => {
      see('close');
      fs.stat('.', () => {
        see('poll');
        failToConnect(() => {
          see('pending', 'after poll');
          setImmediate(() => { see('check'); done(); });
        });
      });
    });
  }, 1);
}
`;

export const EACH_ORDER = ['timers', 'pending', 'close', 'poll', 'pending', 'check'];

/** Compiles one of the C files here, and returns the addon's path. */
export function buildAddon(name) {
  const addon = join(folder(), `${name}.node`);
  const headers = join(process.env.UVSCOPE_INSTALLED_NODE, '../../include/node');
  const source = join(ROOT, `test/host/${name}.c`);
  execFileSync(process.env.CC ?? 'cc', [
    '-O2',
    '-shared',
    '-fPIC',
    `-I${headers}`,
    '-o',
    addon,
    source,
  ]);
  return addon;
}
