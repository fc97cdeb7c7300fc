// In the child: V8's CPU profiler, in parts, so that memory stays bounded.
import * as inspector from 'node:inspector';

const TITLE = 'uvscope ';

/**
 * Starting the profiler walks the whole heap, which is a stall of its own. Console profiles may
 * overlap, so the next part starts before the last ends, and the profiler itself never stops.
 */
export class StackProfiler {
  readonly #console = (inspector as unknown as { console: Console }).console;
  #part = 0;
  #finished: inspector.Profiler.Profile | undefined;

  constructor(intervalNs: number) {
    const session = new inspector.Session();
    session.connect();
    session.on('Profiler.consoleProfileFinished', ({ params }) => {
      if (params.title?.startsWith(TITLE)) this.#finished = params.profile;
    });
    session.post('Profiler.enable');
    session.post('Profiler.setSamplingInterval', { interval: Math.round(intervalNs / 1000) });
    this.#console.profile(TITLE + this.#part);
  }

  /** The samples since the last call. */
  take(last: boolean): inspector.Profiler.Profile | undefined {
    const ending = TITLE + this.#part++;
    if (!last) this.#console.profile(TITLE + this.#part);
    this.#console.profileEnd(ending);
    const profile = this.#finished;
    this.#finished = undefined;
    return profile;
  }
}
