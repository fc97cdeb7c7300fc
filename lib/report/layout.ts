import { stripVTControlCharacters } from 'node:util';

const width = (text: string): number => stripVTControlCharacters(text).length;

/** Lines up cells. `align` has an `l` or an `r` for each column. */
export function table(rows: string[][], align: string): string[] {
  const widths = [...align].map((_, i) => Math.max(...rows.map((row) => width(row[i] ?? ''))));
  const pad = (cell: string, i: number): string => {
    const space = ' '.repeat((widths[i] as number) - width(cell));
    return align[i] === 'r' ? space + cell : cell + space;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}

export function bar(fraction: number, length: number): string {
  const filled = fraction > 0 ? Math.max(1, Math.round(fraction * length)) : 0;
  return '█'.repeat(filled).padEnd(length, '░');
}

/** Breaks prose into indented lines that fit a terminal. */
export function wrap(text: string, indent: number = 0): string[] {
  const lines = text.match(new RegExp(`\\S.{0,${95 - indent}}(?=\\s|$)|\\S+`, 'g')) ?? [];
  return lines.map((line) => ' '.repeat(indent) + line);
}

export function joinLines(lines: string[]): string {
  return `${lines.join('\n')}\n`;
}

export const INTERRUPTED_NOTE = 'Interrupted: this is what there was so far.';
