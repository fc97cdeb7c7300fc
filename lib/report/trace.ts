import { mainThread, type Thread } from '../child/roster';
import type { ThreadId } from '../common/thread';
import { PHASES, PLACES } from '../loop/phase';
import { callbackNumber, type TraceCallback, type TraceEvent } from '../trace/events';
import type { TraceLine } from '../trace/lines';
import type { TraceResult } from '../trace/trace';
import { makerOf } from './alive';
import { castNotes, scriptName, threadName } from './cast';
import { endingCause, statusOf } from './ending';
import { joinLines, wrap } from './layout';
import { inPhaseColour, MARKERS_NOTE, printable, type Style, versions } from './style';
import { duration } from './units';

/** The width of the columns between the time and the bar. */
const PLACE_WIDTH = 33;

/** The resources whose name says no more than that of the function that made them. */
const OBVIOUS = ['Timeout', 'Immediate', 'TickObject'];

const NESTED = 'in a nested uv_run';

const FOLDED_NOTE = "Node's own housekeeping, such as the tick after each write, has no row.";

export function traceNotes(result: TraceResult): string[] {
  return [
    ...castNotes(result),
    ...(result.stdoutClosed
      ? ["The trace's reader went away, so the program's stdout was closed."]
      : []),
    ...(result.precision === 'exact' ? [] : [MARKERS_NOTE]),
  ];
}

/** Renders a trace as it comes. Each row has a track with a dot for every phase, and its own lit. */
export class TraceText {
  /** The threads so far. It must be kept up to date. */
  threads: readonly Thread[] = [];
  readonly #style: Style;
  readonly #tracks: Record<string, string> = {};
  #section: number | string | undefined;
  /** The threads that have had a row. It stays empty for as long as only the main one has. */
  readonly #introduced = new Set<string>();
  #speaker: Thread | undefined;

  readonly #showsCallbacks: boolean;
  /** The callback whose row was the last, of all that have one. */
  #lastCallback: number | null = null;
  #running: TraceCallback[] = [];

  constructor(style: Style, showsCallbacks: boolean) {
    this.#style = style;
    this.#showsCallbacks = showsCallbacks;
    for (const place of PLACES) {
      const dots = PHASES.map((phase) =>
        phase === place ? inPhaseColour(style, place, '●') : style.dim('·'),
      );
      const track = PHASES.some((phase) => phase === place)
        ? dots.join('')
        : ' '.repeat(PHASES.length);
      this.#tracks[place] = `${track} ${inPhaseColour(style, place, place.padEnd(7))}`;
    }
  }

  heading(): string {
    const legend = PHASES.map((phase) => inPhaseColour(this.#style, phase)).join(' › ');
    return `The dots are the phases: ${legend}\n${this.#style.dim('       ms  iter  phase            via')}\n`;
  }

  event(event: TraceEvent): string {
    const { dim } = this.#style;
    const isItsOwn = 'text' in event && this.#running.some(({ id }) => id === event.callback);
    const before = (isItsOwn ? '' : this.finished()) + this.#introduce(event) + this.#rule(event);
    if ('text' in event) return `${before}${this.line(event)}\n`;
    if ('api' in event) return `${before}${this.#callback(event)}\n`;
    const tag = this.#tag(event);
    const slept =
      event.sleptNs > 0
        ? `${' '.repeat(25)}${dim(`asleep in poll for ${duration(event.sleptNs)}`)}${tag && ` ${tag}`}\n`
        : '';
    return `${slept}${before}${`${this.#place(event)}${' '.repeat(12)}${tag}`.trimEnd()}\n`;
  }

  /** The lengths of the callbacks whose rows were shown while they ran, and that have now finished. */
  finished(): string {
    if (this.#running.length === 0) return '';
    const done = this.#running.filter(({ finished }) => finished);
    this.#running = this.#running.filter(({ finished }) => !finished);
    const row = (each: TraceCallback): string =>
      `${' '.repeat(PLACE_WIDTH + 11)}${this.#tag(each)}${this.#style.dim(`#${callbackNumber(each.id)} took ${duration(each.durationNs)} in all`)}\n`;
    return done.map(row).join('');
  }

  line(line: TraceLine): string {
    const { dim, red } = this.#style;
    const bar = line.stream === 'stdout' ? dim('│') : red('!');
    const speaker = this.#speakerOf(line);
    // A launcher's phases are of no interest.
    const place = speaker?.launcher
      ? `${this.#time(line)} ${dim(printable(scriptName(speaker)).padStart(PLACE_WIDTH))} `
      : `${this.#place(line)}  ${line.via.padEnd(9)} ${this.#tag(line)}`;
    // A line that is not under its own callback's row, as one of a worker's is not, says whose it is.
    const astray =
      this.#showsCallbacks && line.callback !== null && line.callback !== this.#lastCallback;
    const remarks = [
      astray && `in #${callbackNumber(line.callback as number)}`,
      line.nested && !this.#showsCallbacks && NESTED,
    ];
    const remark = remarks.filter(Boolean).join(', ');
    const indent = this.#showsCallbacks && line.callback !== null ? '  ' : '';
    return `${place}${indent}${bar} ${printable(line.text)}${remark && dim(`  (${remark})`)}`;
  }

  ending(result: TraceResult): string {
    const { dim } = this.#style;
    const on = result.threads.length > 0 ? `, on ${versions(result)}` : '';
    const cause = endingCause(result);
    const notes = [...(this.#showsCallbacks ? [FOLDED_NOTE] : []), ...traceNotes(result)];
    const line = printable(`${cause} ${statusOf(result)}${on}.`.trim());
    return joinLines([
      result.ending.reason === 'drained' ? dim(line) : line,
      ...notes.flatMap((note) => wrap(printable(note))),
    ]);
  }

  #callback(callback: TraceCallback): string {
    const { bold, dim } = this.#style;
    const { id, api, resource, durationNs, finished, lateNs, scheduledBy, nested } = callback;
    this.#lastCallback = id;
    if (!finished) this.#running.push(callback);
    const remarks = [
      !OBVIOUS.includes(resource) && api !== '' && resource,
      finished ? duration(durationNs) : `running for ${duration(durationNs)} so far`,
      lateNs !== null && `${duration(lateNs)} late`,
      `from ${scheduledBy === null ? 'the script' : `#${callbackNumber(scheduledBy)}`}`,
      nested && NESTED,
    ];
    const kind = resource === 'TickObject' ? 'tick' : 'callback';
    const name = `#${callbackNumber(id)} ${api || resource}`;
    const maker = makerOf(callback);
    return `${this.#place(callback)}  ${kind.padEnd(9)} ${this.#tag(callback)}${bold(printable(name))}${maker && ` ${printable(maker)}`}${dim(` · ${remarks.filter(Boolean).join(' · ')}`)}`;
  }

  #speakerOf({ pid, threadId }: TraceEvent): Thread | undefined {
    const matches = (thread: Thread | undefined): boolean =>
      thread?.pid === pid && thread.threadId === threadId;
    if (pid === null) return undefined;
    if (!matches(this.#speaker)) this.#speaker = this.threads.findLast(matches);
    return this.#speaker;
  }

  #time({ timeNs }: TraceEvent): string {
    return this.#style.dim((timeNs / 1e6).toFixed(2).padStart(9));
  }

  #place(event: TraceEvent): string {
    return `${this.#time(event)} ${String(event.iteration).padStart(5)}  ${this.#tracks[event.phase]}`;
  }

  /** Names the thread on every row, from the first row that is not the main thread's. */
  #tag({ pid, threadId }: TraceEvent): string {
    if (this.#introduced.size === 0) return '';
    return `${this.#style.dim((pid === null ? '' : tagOf({ pid, threadId: threadId ?? 0 })).padEnd(9))} `;
  }

  /** Says what a tag stands for, before its first use. */
  #introduce(event: TraceEvent): string {
    if (event.pid === null) return '';
    const [speaker, main] = [this.#speakerOf(event), mainThread(this.threads)];
    if (speaker?.launcher || (speaker === main && this.#introduced.size === 0)) return '';
    let rows = '';
    for (const id of [main, event] as ThreadId[]) {
      if (this.#introduced.has(tagOf(id))) continue;
      this.#introduced.add(tagOf(id));
      rows += `${this.#style.dim(`${' '.repeat(10)}${tagOf(id)} is ${printable(threadName(id, this.threads))}`)}\n`;
    }
    return rows;
  }

  /** A line across the table where the main thread's loop goes round, starts or ends. */
  #rule(event: TraceEvent): string {
    const { phase, iteration } = event;
    const section = phase === 'main' || phase === 'outside' ? phase : iteration;
    // With several loops in the table, one loop's iterations would only confuse.
    if (phase === 'unknown' || section === this.#section || this.#introduced.size > 0) return '';
    if (this.#speakerOf(event)?.launcher) return '';
    this.#section = section;
    const names = {
      main: 'before the loop',
      outside: 'outside the loop',
      0: 'before the first iteration',
    };
    const name = names[section as keyof typeof names] ?? `iteration ${section}`;
    return `${this.#style.dim(`── ${name} `.padEnd(44, '─'))}\n`;
  }
}

function tagOf({ pid, threadId }: ThreadId): string {
  return threadId === 0 ? String(pid) : `${pid}:${threadId}`;
}
