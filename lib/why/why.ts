import { AliveLog } from '../child/alive';
import { findingsIn, type StoppableMessage } from '../child/findings';
import { Child } from '../child/launch';
import { findProgram } from '../child/program';
import type { Cast, Peer, Thread } from '../child/roster';
import { findRuntime, header, type ResultHeader } from '../child/runtime';
import { runUntilStopped, type Stopped } from '../child/stop';
import { checkStopOptions, type StopOptions, stoppableLaunch } from '../child/stop-options';
import type { ThreadId } from '../common/thread';
import type { KeptAlive } from '../inside/alive';
import { SourceMaps } from '../inside/source-maps';
import { type Stall, toStall } from '../inside/stalls/stalls';

export type WhyOptions = StopOptions;

export interface WhyResult extends ResultHeader, Stopped, Cast {
  /** The name of the script or the command. */
  script: string;
  args: readonly string[];
  /** That of the first Node that is not a launcher. */
  pid: number;
  /** How long that Node had run when it ended or was stopped. */
  durationNs: number;
  /** What kept each thread's loop alive when it was stopped, or `null` if it ended by itself. */
  keptAlive: (KeptAlive & ThreadId)[] | null;
  /** The threads whose loop was not turning at all. What `keptAlive` has of them has no origins. */
  stuck: Stall[];
}

/** A thread is not called stuck in a phase that has worked for less than this. */
const STUCK_NS = 100e6;

/** Runs an unmodified program until it ends or is stopped, and says what was keeping it alive. */
export async function why(script: string, options: WhyOptions = {}): Promise<WhyResult> {
  const program = findProgram(script, options);
  checkStopOptions(options);
  const runtime = await findRuntime(options.node, program);
  const config = { stallNs: STUCK_NS, shortestNs: null };

  return Child.run(stoppableLaunch({ program, runtime }, 'why', config, options), async (child) => {
    const { roster } = child;
    const [alive, maps] = [new AliveLog(), new SourceMaps()];
    const stuck = new WeakMap<Thread, Stall>();
    const lastSeenNs = new WeakMap<Thread, number>();
    child.on('message', (message: StoppableMessage, peer: Peer) => {
      alive.onMessage(message, peer);
      const last = findingsIn(message, maps).findLast((each) => each.kind === 'work');
      if (message.type !== 'chunk') return;
      const { thread, offsetNs, hello } = peer;
      lastSeenNs.set(thread, message.atNs - hello.originNs);
      if (message.end !== 'stopped' && message.end !== 'blocked') return;
      if (last?.stuck) stuck.set(thread, toStall(last, thread, offsetNs, maps));
    });
    const stopped = await runUntilStopped(child, program, options);
    const cast = child.cast();
    const { main } = roster;
    const originNs = main ? roster.originOf(main) : 0;
    return {
      ...header(main?.hello ?? runtime),
      script,
      args: program.args,
      pid: main?.thread.pid ?? child.group.pid,
      durationNs: (main && lastSeenNs.get(main.thread)) ?? 0,
      ...stopped,
      keptAlive: stopped.stopped ? (alive.list(cast.threads) ?? []) : null,
      stuck: cast.threads.flatMap((thread) => {
        const stall = stopped.stopped && !alive.turned(thread) && stuck.get(thread);
        return stall ? { ...stall, timeNs: stall.timeNs - originNs } : [];
      }),
      ...cast,
    };
  });
}
