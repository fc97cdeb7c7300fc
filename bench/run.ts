// `npm run bench` runs every section, and `npm run bench -- timers levels` only those.
import { cpus } from 'node:os';
import * as commands from './commands';
import * as host from './host';
import * as loop from './loop';
import * as monitoring from './monitoring';
import * as races from './races';

const sections: Record<string, () => Promise<void>> = {
  ...loop,
  ...host,
  ...commands,
  ...races,
  ...monitoring,
};

async function main(wanted: string[]): Promise<void> {
  const { node, uv } = process.versions;
  console.log(`Node ${node}, libuv ${uv}, ${cpus().length} x ${cpus()[0]?.model}`);
  console.log('Medians, with the range of the rounds in brackets.');
  for (const name of wanted.length > 0 ? wanted : Object.keys(sections)) {
    const section = sections[name];
    if (!section) throw new Error(`No section '${name}'. Try: ${Object.keys(sections).join(', ')}`);
    await section();
  }
}

void main(process.argv.slice(2));
