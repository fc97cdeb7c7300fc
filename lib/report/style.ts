import { stripVTControlCharacters } from 'node:util';
import { createColors } from 'picocolors';
import type { ResultHeader } from '../child/runtime';
import type { Place } from '../loop/phase';

/** Functions that colour text, or leave it alone. */
export type Style = ReturnType<typeof createColors>;

export function styleFor(stream: { isTTY?: boolean }): Style {
  const { NO_COLOR, TERM } = process.env;
  return createColors(stream.isTTY === true && !NO_COLOR && TERM !== 'dumb');
}

const COLOURS = {
  timers: 'yellow',
  pending: 'red',
  idle: 'gray',
  prepare: 'gray',
  poll: 'cyan',
  check: 'green',
  close: 'magenta',
  main: 'blue',
  outside: 'blue',
  unknown: 'dim',
} as const;

export function inPhaseColour(style: Style, phase: Place, text: string = phase): string {
  return style[COLOURS[phase]](text);
}

export function versions({ node, libuv }: Pick<ResultHeader, 'node' | 'libuv'>): string {
  return `Node ${node}, libuv ${libuv}`;
}

/** Shows control characters, so that a script's text cannot move the cursor. Colours are left. */
export function printable(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what it looks for
  return text.replace(/[\0-\x08\n-\x1a\x1c-\x1f]|\x1b(?!\[[\d;]*m)/g, (control) =>
    String.fromCharCode(0x2400 + control.charCodeAt(0)),
  );
}

/** The same with no colours, and cut to `length`. */
export function plainText(text: string, length: number): string {
  return stripVTControlCharacters(
    printable(text.length > length ? `${text.slice(0, length)}…` : text),
  );
}

export const MARKERS_NOTE =
  "This system's stack cannot be read, so phases that markers alone cannot settle are 'unknown'.";

export const PENDING_NOTE =
  "On Node's loop pending has no entry: its first round is counted in timers, and its second in poll.";
