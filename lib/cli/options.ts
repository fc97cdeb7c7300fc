import { constants } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { ExitStatus } from '../child/keeper';

export function nodeOption(): Option {
  return new Option('--node <path>', 'the Node to use, in place of this one');
}

export function nodesOption(): Option {
  const description = 'the Node to use, in place of this one; repeat it to compare several';
  return new Option('--node <path>', description).argParser((path, paths: string[] | undefined) => [
    ...(paths ?? []),
    path,
  ]);
}

/** The library checks the range. */
export function parseNumber(text: string): number {
  if (!/^\d*\.?\d+$/.test(text.trim()))
    throw new InvalidArgumentError('Expected a number, 0 or more.');
  return Number(text);
}

const MICROSECONDS = { us: 1, µs: 1, ms: 1e3, s: 1e6, m: 60e6, h: 3600e6 };
type Unit = keyof typeof MICROSECONDS;

/** Makes the parser of a time. A bare number is in `bare`, and the result is a whole number of `wanted`. */
export function timeIn(bare: Unit, wanted: Unit = 'ms'): (text: string) => number {
  return (text) => {
    const [, figure, unit = bare] = /^(\d*\.?\d+) ?(us|µs|ms|s|m|h)?$/.exec(text.trim()) ?? [];
    if (figure === undefined) {
      const examples = wanted === 'us' ? '50us or 1ms' : '500ms, 10s or 2m';
      throw new InvalidArgumentError(`Expected a time, such as ${examples}.`);
    }
    const exact = (Number(figure) * MICROSECONDS[unit as Unit]) / MICROSECONDS[wanted];
    return Math.ceil(Number(exact.toPrecision(12))); // 1.1 s is a little over 1,100 ms as a double
  };
}

const UNIT_NAMES = { us: 'microseconds', ms: 'milliseconds', s: 'seconds' };

/** The help of an option that takes a time, which says what a bare number means. */
export function timeHelp(meaning: string, bare: keyof typeof UNIT_NAMES): string {
  return `${meaning}; a bare number is ${UNIT_NAMES[bare]}`;
}

/** An option that takes a time, and gives milliseconds. */
export function timeOption(flags: string, meaning: string, bare: 'ms' | 's' = 's'): Option {
  return new Option(`${flags} <time>`, timeHelp(meaning, bare)).argParser(timeIn(bare));
}

export function jsonOption(): Option {
  return new Option(
    '--json <file>',
    "write the result as JSON; '-' prints it in place of the report",
  );
}

export function htmlOption(): Option {
  return new Option('--html <file>', 'write a picture of it, as one self-contained page');
}

export function chromeTraceOption(): Option {
  return new Option('--chrome-trace <file>', 'write trace events, for Perfetto and DevTools');
}

/**
 * Declares a command that runs a program. Everything after the program's name goes to the program.
 * `following` says when its workers and child Nodes are followed, if neither option is given.
 */
export function takingProgram(command: Command, following: string): Command {
  return command
    .argument('<program>', 'a script for Node, or a command such as npm or tsx')
    .argument('[args...]', "the program's own arguments")
    .option('--children', `follow into workers and child Nodes (${following})`)
    .option('--no-children', "stay in the program's first Node")
    .passThroughOptions();
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  $ uvscope ${line}`).join('\n')}`;
}

/** Makes this process end as the program did. */
export function endAs({ exitCode, signal }: ExitStatus): void {
  process.exitCode = exitCode ?? 128 + constants.signals[signal as NodeJS.Signals];
  // Node ignores SIGPIPE and opens its inspector on SIGUSR1; for those the status above must do.
  if (signal && signal !== 'SIGUSR1') process.kill(process.pid, signal);
}

export function parseNumbers(text: string): number[] {
  return text.split(',').map(parseNumber);
}
