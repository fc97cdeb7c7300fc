// In the child: finds each timer that races an immediate, and says who won and why.

import { type Scheduled, type Timeout, timerBaseMs } from '../inside/resources';
import { host } from '../loop/host';
import { type Place, unpack } from '../loop/phase';
import { onScheduled } from './scheduled';

export type Side = 'timer' | 'immediate';

/** One timer against one immediate. Times are on the loop's clock, as Node's timers count it. */
export interface Contest {
  /** The phase in which the two were scheduled. */
  scheduledIn: Place;
  winner: Side;
  startedMs: number;
  deadlineMs: number;
  /** The clock at the next timers pass, or `null` if the check phase came before one. */
  timersPassMs: number | null;
}

/** What one visit to one phase has scheduled. */
export interface Turn {
  position: number;
  /** The shortest timer, and of equals the first. */
  timeout?: Timeout;
  immediate?: Scheduled;
  timersPassMs?: number;
  decided?: boolean;
}

/** A longer timer is waiting for something, and not racing. */
const MAX_RACING_MS = 10;

export interface ContestHooks {
  /** Called whenever a timer or an immediate is scheduled, with the turn if it now has both. */
  scheduled?(contested: Turn | undefined): void;
  decided(contest: Contest): void;
}

export function watchContests(hooks: ContestHooks): void {
  const watchers = host.watch();
  const baseMs = timerBaseMs();
  let turn: Turn = { position: -1 };
  /** Turns since the last timers pass, and the turn of each callback that could decide one. */
  let recent: Turn[] = [];
  const contenders = new Map<number, [Turn, Side]>();

  const add = (side: Side, asyncId: number, update: (turn: Turn) => boolean): void => {
    const position = host.position();
    if (position !== turn.position) {
      turn = { position };
      recent.push(turn);
    }
    if (update(turn)) contenders.set(asyncId, [turn, side]);
    hooks.scheduled?.(turn.timeout && turn.immediate ? turn : undefined);
  };

  watchers.listen(
    ['timers'],
    () => {
      for (const each of recent) each.timersPassMs = host.nowMs - baseMs;
      recent = [];
      // Cleared timers never call back, and so would stay for ever.
      for (const [asyncId, [{ timeout, immediate }, side]] of contenders) {
        if ((side === 'timer' ? timeout : immediate)?._destroyed) contenders.delete(asyncId);
      }
    },
    false,
  );

  onScheduled({
    timeout: (timeout, asyncId) =>
      add('timer', asyncId, (now) => {
        const shortest =
          now.timeout && !now.timeout._destroyed ? now.timeout._idleTimeout : MAX_RACING_MS + 1;
        if (timeout._idleTimeout < shortest) now.timeout = timeout;
        return now.timeout === timeout;
      }),
    immediate: (immediate, asyncId) =>
      add('immediate', asyncId, (now) => {
        if (!now.immediate || now.immediate._destroyed) now.immediate = immediate;
        return now.immediate === immediate;
      }),
    before(asyncId: number): void {
      const [of, winner] = contenders.get(asyncId) ?? [];
      if (!of || !winner) return;
      contenders.delete(asyncId);
      const { timeout, immediate, decided } = of;
      of.decided = true;
      if (
        decided ||
        !timeout ||
        !immediate ||
        (winner === 'timer' ? immediate : timeout)._destroyed
      )
        return;
      hooks.decided({
        scheduledIn: unpack(of.position).phase,
        winner,
        startedMs: timeout._idleStart,
        deadlineMs: timeout._idleStart + timeout._idleTimeout,
        timersPassMs: of.timersPassMs ?? null,
      });
    },
  });
}
