import { PHASES, PLACES, type Place } from '../loop/phase';
import type { TraceEvent } from '../trace/decoder';
import type { TraceLine } from '../trace/lines';
import type { TraceResult } from '../trace/trace';
import { inPhaseColour, MARKERS_NOTE, printable, type Style, versions } from './style';
import { duration } from './units';

/** Renders a trace as it comes. Each row has a track with a dot for every phase, and its own lit. */
export class TraceText {
  readonly #style: Style;
  readonly #tracks: Record<string, string> = {};
  #section: number | string | undefined;

  constructor(style: Style) {
    this.#style = style;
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
    if ('text' in event) return `${this.#rule(event)}${this.line(event)}\n`;
    const slept =
      event.sleptNs > 0
        ? `${' '.repeat(25)}${dim(`asleep in poll for ${duration(event.sleptNs)}`)}\n`
        : '';
    return `${slept}${this.#rule(event)}${this.#place(event).trimEnd()}\n`;
  }

  line(line: TraceLine): string {
    const bar = line.stream === 'stdout' ? this.#style.dim('│') : this.#style.red('!');
    return `${this.#place(line)}  ${line.via.padEnd(9)} ${bar} ${printable(line.text)}`;
  }

  ending(result: TraceResult): string {
    const ending = result.signal ? `Ended by ${result.signal}` : `Exit code ${result.exitCode}`;
    const note = result.precision === 'exact' ? '' : `\n${MARKERS_NOTE}`;
    return `${this.#style.dim(`${ending}, on ${versions(result)}.`)}${note}\n`;
  }

  #place({ timeNs, iteration, phase }: TraceEvent): string {
    const time = this.#style.dim((timeNs / 1e6).toFixed(2).padStart(9));
    return `${time} ${String(iteration).padStart(5)}  ${this.#tracks[phase]}`;
  }

  /** A line across the table where the loop goes round, starts or ends. */
  #rule({ phase, iteration }: { phase: Place; iteration: number }): string {
    const section = phase === 'main' || phase === 'outside' ? phase : iteration;
    if (phase === 'unknown' || section === this.#section) return '';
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
