import type { Command } from 'commander';
import { findProgram } from '../child/program';
import type { Thread } from '../child/roster';
import { styleFor } from '../report/style';
import { TraceText } from '../report/trace';
import type { TraceEvent } from '../trace/events';
import type { TraceLine } from '../trace/lines';
import { trace } from '../trace/trace';
import {
  chromeTraceOption,
  endAs,
  examples,
  htmlOption,
  jsonOption,
  nodeOption,
  takingProgram,
} from './options';
import { type OutputFlags, Outputs } from './output';
import { TraceJson } from './trace-json';

interface Flags extends OutputFlags {
  phases?: boolean;
  callbacks?: boolean;
  children?: boolean;
  node?: string;
}

/** Prints rows as they come. At a terminal it also shows an unfinished line, which may be a prompt. */
class Screen {
  readonly text: TraceText;
  readonly #flags: Flags;
  #pending: string;

  constructor(flags: Flags) {
    this.#flags = flags;
    this.text = new TraceText(styleFor(process.stdout), flags.callbacks ?? false);
    this.#pending = this.text.heading();
  }

  rows(
    events: TraceEvent[],
    unfinished: TraceLine | undefined,
    threads: readonly Thread[],
  ): string {
    this.text.threads = threads;
    let rows = this.#pending;
    for (const event of events) {
      const shown =
        'text' in event || ('api' in event ? this.#flags.callbacks : this.#flags.phases);
      if (shown) rows += this.text.event(event);
    }
    rows += this.text.finished();
    this.#pending = '';
    if (unfinished && process.stdout.isTTY) {
      // Only what fits in one row can be erased again.
      rows += this.text.line({
        ...unfinished,
        text: unfinished.text.slice(0, Math.max(20, process.stdout.columns - 48)),
      });
      this.#pending = '\r\x1b[K';
    }
    return rows;
  }
}

function stderrOf(events: TraceEvent[]): string {
  return events
    .map((each) => ('text' in each && each.stream === 'stderr' ? `${each.text}\n` : ''))
    .join('');
}

/** How many of each kind of event a picture holds. */
const KEEP = 200_000;

async function run(script: string, args: string[], flags: Flags): Promise<void> {
  const outputs = new Outputs(flags, findProgram(script).file);
  const json = outputs.files.json && new TraceJson(outputs.files.json);
  const screen = outputs.printsReport ? new Screen(flags) : undefined;
  const { pictured } = outputs;
  const result = await trace(script, {
    args,
    node: flags.node,
    children: flags.children,
    phases: flags.phases,
    callbacks: flags.callbacks,
    timeline: pictured,
    foreground: true,
    stdoutClosed: outputs.unread,
    keep: pictured || (json && flags.phases) ? KEEP : 0,
    onEvents(events, unfinished, threads): unknown {
      // Under plain `node`, stderr is still seen when the reader of stdout has gone.
      if (screen && outputs.unread.aborted) process.stderr.write(stderrOf(events));
      return Promise.all([
        json?.add(events),
        screen && outputs.print(screen.rows(events, unfinished, threads)),
      ]);
    },
  });
  await outputs.deliver(result, () => screen?.text.ending(result) ?? '', {
    json: () => json?.finish(result) ?? '',
    html: ({ toHtml, tracePage }) => toHtml(tracePage(result)),
    chromeTrace: ({ toChromeTrace, traceTimeline }) => toChromeTrace(traceTimeline(result)),
  });
  endAs(result);
}

export function declare(program: Command): void {
  takingProgram(program.command('trace'), 'the default for a command')
    .summary('in which iteration and phase was each line printed?')
    .description('Run a program, and label each line that it prints with its iteration and phase.')
    .option('-p, --phases', 'also show every phase entry, and the time asleep in poll')
    .option('-c, --callbacks', 'also show every callback and tick, and the line that scheduled it')
    .addOption(nodeOption())
    .addOption(jsonOption())
    .addOption(htmlOption())
    .addOption(chromeTraceOption())
    .addHelpText(
      'after',
      examples(
        'trace app.js',
        'trace --callbacks app.js',
        'trace npm start',
        'trace --phases app.js --port 3000',
        'trace --html trace.html app.mjs',
      ),
    )
    .action(run);
}
