// `npm run bench` runs every section, and `npm run bench -- timers levels` only those.
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import * as calls from './calls';
import * as commands from './commands';
import * as exploring from './exploring';
import * as host from './host';
import * as loop from './loop';
import * as monitoring from './monitoring';
import * as origins from './origins';
import * as races from './races';
import * as timers from './timers';

const sections: Record<string, () => Promise<void>> = {
  ...loop,
  ...timers,
  ...calls,
  ...host,
  ...commands,
  ...races,
  ...exploring,
  ...monitoring,
  ...origins,
};

async function main(wanted: string[]): Promise<void> {
  const unknown = wanted.find((name) => !(name in sections));
  if (unknown) throw new Error(`No section '${unknown}'. Try: ${Object.keys(sections).join(', ')}`);
  if (process.env.UVSCOPE_BENCH_SECTION) return sections[wanted[0] as string]?.();

  const { node, uv } = process.versions;
  console.log(`Node ${node}, libuv ${uv}, ${cpus().length} x ${cpus()[0]?.model}`);
  console.log('Medians, with the range of the rounds in brackets.');
  // Each has a process of its own: a heap that one has grown would slow every spawn of the next.
  const env = { ...process.env, UVSCOPE_BENCH_SECTION: '1' };
  for (const name of wanted.length > 0 ? wanted : Object.keys(sections)) {
    execFileSync(process.execPath, ['--expose-gc', __filename, name], { env, stdio: 'inherit' });
  }
}

void main(process.argv.slice(2));
