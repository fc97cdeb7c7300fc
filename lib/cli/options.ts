import { constants } from 'node:os';
import { type Command, Option } from 'commander';
import type { Ending } from '../child/launch';

export function nodeOption(): Option {
  return new Option('--node <path>', 'the Node to use, in place of this one');
}

export function jsonOption(): Option {
  return new Option(
    '--json <file>',
    "write the result as JSON; '-' prints it in place of the report",
  );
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
