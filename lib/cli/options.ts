import { constants } from 'node:os';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Ending } from '../child/launch';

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

/** Takes seconds, or a number with `ms`, `s` or `m`, and gives milliseconds. */
export function parseDuration(text: string): number {
  const [, figure, unit = 's'] = /^(\d*\.?\d+)(ms|s|m)?$/.exec(text) ?? [];
  if (figure === undefined)
    throw new InvalidArgumentError('Expected a time, such as 500ms, 10s or 2m.');
  return Math.ceil(Number(figure) * (unit === 'ms' ? 1 : unit === 's' ? 1000 : 60_000));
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

/** Declares a command that runs a script. Everything after the script's name goes to the script. */
export function takingScript(command: Command): Command {
  return command
    .argument('<script>', 'a CommonJS or ES module script, or TypeScript if the Node runs it')
    .argument('[args...]', "the script's own arguments")
    .passThroughOptions();
}

export function examples(...lines: string[]): string {
  return `\nExamples:\n${lines.map((line) => `  $ uvscope ${line}`).join('\n')}`;
}

/** Makes this process end as the script did. */
export function endAs({ exitCode, signal }: Ending): void {
  process.exitCode = exitCode ?? 128 + constants.signals[signal as NodeJS.Signals];
  // Node ignores SIGPIPE and opens its inspector on SIGUSR1; for those the status above must do.
  if (signal && signal !== 'SIGUSR1') process.kill(process.pid, signal);
}

export function parseNumbers(text: string): number[] {
  return text.split(',').map(parseNumber);
}

/** The same as `parseDuration`, but a bare number is milliseconds. */
export function parseMilliseconds(text: string): number {
  return parseDuration(/\d$/.test(text) ? `${text}ms` : text);
}
