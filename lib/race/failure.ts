import { stripVTControlCharacters } from 'node:util';

/** How Node, its test runner, vitest, Mocha and Jest begin to say what was wrong. */
const BEGINNING = /^[ \t]*(?:\w*Error(?: \[\w+\])?: |error: |expect\(.*\)\.).*/m;
/** What follows the message: a stack, a piece of the source, or the rest of a TAP block. */
const END = /^\s*(?:at |❯ |>? ?\d+ ?\||code: )/;
const MAX_LINES = 8;

/** The failing assertion or the error in a run's output, or else the last line of its stderr. */
export function failureIn(stderr: string, stdout: string): string | null {
  const texts = [stderr, stdout].map(stripVTControlCharacters);
  const match = texts.map((text) => BEGINNING.exec(text)).find(Boolean);
  if (!match) return texts[0]?.trimEnd().split('\n').at(-1)?.slice(0, 1000) || null;
  const lines = match.input.slice(match.index, match.index + 2000).split(/\r?\n/);
  const end = lines.findIndex((line) => END.test(line));
  return lines
    .slice(0, end < 0 ? 1 : end)
    .map((line) => line.trim())
    .filter((line) => line !== '' && line !== 'error: |-')
    .slice(0, MAX_LINES)
    .join('\n');
}
