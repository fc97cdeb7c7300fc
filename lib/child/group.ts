import { setImmediate as nextPass, setTimeout as wait } from 'node:timers/promises';
import type { ExitStatus, Keeper } from './keeper';
import { descendants, HAS_PROC, isRunning, signalProcess, statusOf } from './processes';
import type { Roster } from './roster';

const POLL_MS = 10;

/** Settles with true once `condition` holds, or with false after `limitMs`. */
export async function until(
  condition: () => boolean,
  limitMs: number = Infinity,
): Promise<boolean> {
  for (const endMs = performance.now() + limitMs; !condition(); await wait(POLL_MS)) {
    if (performance.now() >= endMs) return false;
  }
  return true;
}

/** The processes of a running program. */
export class ProcessGroup {
  /** The first process's. */
  readonly pid: number;
  /** Whether it is in the terminal's job with us, and so gets Ctrl-C and Ctrl-Z by itself. */
  readonly sharesTerminal: boolean;
  /** Settles when the first process has exited, and so have those that `waitFor` was given. */
  readonly ended: Promise<ExitStatus>;
  /** Whether the first process has exited. */
  exited: boolean = false;
  readonly #keeper: Keeper;
  readonly #roster: Roster;
  #awaited: number[] = [];

  constructor(keeper: Keeper, roster: Roster, sharesTerminal: boolean) {
    this.pid = keeper.programPid;
    this.sharesTerminal = sharesTerminal;
    this.#keeper = keeper;
    this.#roster = roster;
    this.ended = keeper.exited.then(async (ending) => {
      // If the same signal came to us, libuv calls its handler last in this poll. That must go first.
      await nextPass();
      this.exited = true;
      await until(() => !this.#awaited.some(isRunning));
      return ending;
    });
  }

  /** Every process that the program started and that is still there. Empty off Linux. */
  descendants(): number[] {
    return descendants(this.#keeper.pid);
  }

  /** The processes that Ctrl-C at a terminal would reach: all but those that have detached. */
  members(): number[] {
    if (HAS_PROC) {
      const group = this.sharesTerminal ? statusOf(process.pid)?.group : this.pid;
      return this.descendants().filter((pid) => statusOf(pid)?.group === group);
    }
    const watched = [...this.#roster.connected].map(({ thread }) => thread.pid);
    return this.sharesTerminal ? [...new Set([this.pid, ...watched])] : [-this.pid];
  }

  /** Makes `ended` wait for these, in place of any others. npm can exit before its program has. */
  waitFor(pids: number[]): void {
    this.#awaited = pids;
  }

  signalFirst(signal: NodeJS.Signals): void {
    if (!this.exited) signalProcess(this.pid, signal);
  }

  /**
   * Signals the members, as a terminal does. Launchers pass a signal on, and many a program takes a
   * second one to mean "at once". So launchers get theirs only when the others have gone.
   */
  async signalMembers(signal: NodeJS.Signals): Promise<void> {
    const members = this.members();
    const isLauncher = (pid: number): boolean =>
      this.#roster.find({ pid, threadId: 0 })?.hello.launcher ?? false;
    const others = members.filter((pid) => !isLauncher(pid));
    for (const pid of others) signalProcess(pid, signal);
    if (others.length === members.length) return;
    await until(() => this.exited || !others.some(isRunning));
    // Most launchers end with their program. Those that restart it, as nodemon does, do not.
    await until(() => this.exited, others.length > 0 ? 500 : 0);
    for (const pid of this.members().filter(isLauncher)) signalProcess(pid, signal);
  }

  /** Kills the program and all that it started, even what has left its process group. */
  destroy(): void {
    this.#awaited = [];
    this.#keeper.killAll();
  }
}
