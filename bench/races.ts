import { race, sweep } from 'uvscope';
import { compare, nodeMs, nsEach, script, target } from './measure';

export async function trials(): Promise<void> {
  const pair = script('pair.js', 'setTimeout(() => {}, 0); setImmediate(() => {});');
  const us = async (count: number, work: () => unknown): Promise<number> =>
    (await nsEach(count, work)) / 1000;
  const { env } = process;
  process.env = { PATH: env.PATH }; // as nodeMs has it
  const each = await compare(
    'One trial of a timer against an immediate (µs)',
    {
      'a fresh process': () =>
        us(30, async () => {
          for (let i = 0; i < 30; i++) await nodeMs(pair);
        }),
      race: () => us(30, () => race(pair, { trials: 30 })),
      sweep: () => us(3300, () => sweep()),
    },
    3,
  );
  process.env = env;
  target('fresh process / sweep', each['a fresh process'] / each.sweep, 'at least', 20);
}
