import type { Timeline } from './timeline';

/** Thread numbers that no real thread of the process has, so that Node's own events stay apart. */
const TRACKS = { 'libuv phases': 1, 'output and stalls': 2 };

/** The Trace Event Format of Perfetto and DevTools, on the clock of Node's own trace events. */
export function toChromeTrace({ script, pid, originNs, spans, marks }: Timeline): string {
  const at = (tid: number, timeNs: number): object => ({
    cat: 'uvscope',
    pid,
    tid,
    ts: (timeNs + originNs) / 1000,
  });
  const traceEvents = [
    { ph: 'M', pid, tid: 0, ts: 0, name: 'process_name', args: { name: script } },
    ...Object.entries(TRACKS).map(([name, tid]) => ({
      ph: 'M',
      pid,
      tid,
      ts: 0,
      name: 'thread_name',
      args: { name },
    })),
    ...spans.map(({ phase, iteration, timeNs, durationNs, asleep }) => ({
      ...at(TRACKS['libuv phases'], timeNs),
      ph: 'X',
      dur: durationNs / 1000,
      name: asleep ? 'asleep' : phase,
      args: { iteration },
    })),
    ...marks.map(({ phase, iteration, timeNs, durationNs, kind, text, details }) => ({
      ...at(TRACKS['output and stalls'], timeNs),
      ...(durationNs > 0 ? { ph: 'X', dur: durationNs / 1000 } : { ph: 'i', s: 't' }),
      name: text,
      args: { phase, iteration, kind, details },
    })),
  ];
  return `${JSON.stringify({ traceEvents })}\n`;
}
