import type { Verdict } from '../verify/claim';
import type { VerifyResult } from '../verify/verify';
import { INTERRUPTED_NOTE, joinLines, wrap } from './layout';
import { type Style, versions } from './style';

const COLOURS = { holds: 'green', fails: 'red', varies: 'yellow' } as const;

export function renderVerify({ results, claims, interrupted }: VerifyResult, style: Style): string {
  const verdict = (word: Verdict): string => style[COLOURS[word]](word.padEnd(6));
  const body = claims.flatMap((first) => {
    if (results.length === 1) {
      return [
        '',
        `${verdict(first.verdict)}  ${first.claim}`,
        ...wrap(first.evidence, 8).map(style.dim),
      ];
    }
    const found = results.flatMap(({ node, claims: all }) =>
      all.filter(({ id }) => id === first.id).map((claim) => ({ node, ...claim })),
    );
    const differs = found.some((claim) => claim.verdict !== first.verdict);
    return [
      '',
      `${first.claim}${differs ? style.bold('  (differs)') : ''}`,
      ...found.flatMap((claim) => [
        `  ${verdict(claim.verdict)}  on Node ${claim.node}`,
        ...wrap(claim.evidence, 10).map(style.dim),
      ]),
    ];
  });
  return joinLines([
    style.bold(`Familiar claims, tested on ${results.map(versions).join(' and ')}`),
    ...body,
    ...(interrupted ? ['', INTERRUPTED_NOTE] : []),
  ]);
}
