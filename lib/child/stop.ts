// The one way that uvscope stops a program: it takes the agents' last reports, passes on a signal,
// and then gives the program time to shut down.
import { setImmediate as nextPass } from 'node:timers/promises';
import { signalNamed } from '../common/signal';
import { type Ending, endingOf } from './ending';
import type { StoppableMessage } from './findings';
import { until } from './group';
import type { ExitStatus } from './keeper';
import type { Child } from './launch';
import { signalProcess } from './processes';
import type { Program } from './program';
import type { Peer } from './roster';
import {
  ENDING_SIGNALS,
  FROM_TERMINAL,
  handlingSignals,
  PASSING_SIGNALS,
  passOn,
  whileAbortable,
} from './signals';
import type { StopOptions } from './stop-options';

export interface Stopped extends ExitStatus {
  /** Whether uvscope stopped the program, as opposed to its ending by itself. */
  stopped: boolean;
  /** Why uvscope killed it, or a process of it, if it did. */
  killed: 'stuck' | 'interrupted again' | 'too slow' | null;
  ending: Ending;
}

/** How long a Node may take to start, when the program is to be stopped before it has. */
const START_MS = 5000;
/** How long agents have to make their last reports. They need a second at most. */
const REPORT_MS = 15_000;
/** How much longer a loop that was in the middle of a phase has to come round, before the signal. */
const TURN_MS = 1000;
/** A loop that has not come round this long after the signal is stuck, and can never act on it. */
const STUCK_MS = 5000;
/** Signals that come this close together are one: npx passes on a Ctrl-C, and a job's processes get it in turn. */
const ECHO_MS = 250;

class Stopper {
  killed: Stopped['killed'] = null;
  /** When the stop began, and its first step, which settles when the last reports are in. */
  stopping: { atMs: number; collected: Promise<void>; mainHadEnded: boolean } | undefined;
  readonly #child: Child;
  readonly #program: Program;
  readonly #options: StopOptions;
  readonly #launchedMs = performance.now();
  readonly #reported = new WeakSet<Peer>();
  /** The threads whose report was made in the middle of a phase that has still not ended. */
  readonly #unturned = new Set<Peer>();
  /** When an agent last held each signal, which the program has therefore had from elsewhere. */
  readonly #heldAtMs = new Map<NodeJS.Signals | undefined, number>();
  /** The signals that we have had ourselves, whether or not one began the stop. */
  readonly #ours = new Set<NodeJS.Signals>();
  readonly #timers = new Set<NodeJS.Timeout>();
  #over = false;

  constructor(child: Child, program: Program, options: StopOptions) {
    [this.#child, this.#program, this.#options] = [child, program, options];
    child.on('message', (message, peer) => this.#onMessage(message, peer));
    if (options.durationMs !== undefined) this.#stopAfter(options.durationMs);
  }

  onSignal(signal: NodeJS.Signals): void {
    this.#ours.add(signal);
    const echoMs = this.#child.group.sharesTerminal ? ECHO_MS : 0;
    if (!ENDING_SIGNALS.includes(signal)) passOn(this.#child, signal);
    else if (!this.stopping) this.stop(signal);
    else if (signal === 'SIGINT' && performance.now() >= this.stopping.atMs + echoMs) {
      this.#kill('interrupted again');
    }
  }

  stop(signal: NodeJS.Signals): void {
    if (this.stopping) return;
    const { group, roster } = this.#child;
    if (group.exited) return;
    // Ctrl-C may end a shell or a launcher at once, while the program has yet to shut down.
    group.waitFor(group.members());
    const isStarting = (): boolean =>
      this.#program.kind !== 'command' && roster.threads.length === 0;
    const collected = until(() => !isStarting() || group.exited, this.#leftToStartMs()).then(() =>
      this.collect([...roster.connected], TURN_MS),
    );
    const atMs = performance.now();
    this.stopping = {
      atMs,
      collected,
      mainHadEnded: roster.main?.connection.closed ?? false,
    };
    void collected.then(() => {
      if (this.#over || this.killed) return;
      group.waitFor(group.members());
      if (!this.#wentToJob(signal, atMs)) void group.signalMembers(signal);
      this.#after(STUCK_MS, () => this.#killStuck());
      this.#after(this.#options.killAfterMs ?? 30_000, () => this.#kill('too slow'));
    });
  }

  /** Has the threads make their last reports, and then waits up to `turnMs` for their loops. */
  async collect(peers: Peer[], turnMs: number = 0): Promise<void> {
    const allOpen = (holds: (peer: Peer) => boolean) => (): boolean =>
      this.#over || peers.every((peer) => peer.connection.closed || holds(peer));
    for (const { connection } of peers) connection.order('stop');
    await until(
      allOpen((peer) => this.#reported.has(peer)),
      REPORT_MS,
    );
    await until(
      allOpen((peer) => !this.#unturned.has(peer)),
      turnMs,
    );
  }

  end(): void {
    this.#over = true;
    for (const timer of this.#timers) clearTimeout(timer);
  }

  /** Whether both we and the program got a signal as the stop began. An agent says so before its last report. */
  #wentToJob(signal: NodeJS.Signals, atMs: number): boolean {
    const { group, roster } = this.#child;
    if (!group.sharesTerminal || !this.#ours.has(signal)) return false;
    // With no agent to tell, the terminal is the likeliest sender.
    if (roster.threads.length === 0) return FROM_TERMINAL.includes(signal);
    return (this.#heldAtMs.get(signal) ?? -Infinity) >= atMs - ECHO_MS;
  }

  /** The time counts from the program's own start, so that npm's start-up does not use it up. */
  #stopAfter(durationMs: number): void {
    const { roster } = this.#child;
    const stop = (): void => this.stop('SIGTERM');
    let timer = this.#after(durationMs, () => {
      const nodeIsComing = this.#program.kind !== 'command' || roster.threads.length > 0;
      timer = this.#after(nodeIsComing ? START_MS : 0, stop);
    });
    const onHello = ({ hello }: Peer): void => {
      if (hello.launcher) return;
      this.#child.off('hello', onHello);
      clearTimeout(timer);
      this.#after(durationMs, stop);
    };
    this.#child.on('hello', onHello);
  }

  #onMessage(message: StoppableMessage, peer: Peer): void {
    if (message.type === 'chunk' && message.end) {
      this.#reported.add(peer);
      if (message.end === 'stopped' || message.end === 'blocked') this.#unturned.add(peer);
    } else if (message.type === 'turned') {
      this.#unturned.delete(peer);
    } else if (message.type === 'signal') {
      this.#heldAtMs.set(signalNamed(message.number), performance.now());
      void this.#release(peer, message.fatal);
    }
  }

  /** Lets a process have the signal that it is holding, once that can cost no figures. */
  async #release(holder: Peer, fatal: boolean): Promise<void> {
    // If it was sent to our whole group, our own handler runs within these two passes.
    await nextPass();
    await nextPass();
    await this.stopping?.collected;
    const { connected } = this.#child.roster;
    if (fatal)
      await this.collect([...connected].filter(({ thread }) => thread.pid === holder.thread.pid));
    holder.connection.order('carryOn');
  }

  #killStuck(): void {
    const members = this.#child.group.members();
    for (const { thread, connection } of this.#unturned) {
      const signalled = members.some((pid) => pid === thread.pid || pid < 0);
      if (connection.closed || thread.threadId !== 0 || !signalled) continue;
      if (signalProcess(thread.pid, 'SIGKILL')) this.killed ??= 'stuck';
    }
  }

  #kill(reason: Stopped['killed']): void {
    this.killed = reason;
    this.#child.group.destroy();
  }

  #leftToStartMs(): number {
    return this.#launchedMs + START_MS - performance.now();
  }

  #after(ms: number, action: () => void): NodeJS.Timeout {
    const timer = setTimeout(action, ms);
    this.#timers.add(timer);
    return timer;
  }
}

/** Lets the program run until it ends or is to be stopped. Every agent has reported by the end. */
export async function runUntilStopped(
  child: Child,
  program: Program,
  options: StopOptions,
): Promise<Stopped> {
  const stopper = new Stopper(child, program, options);
  const signals = options.foreground ? [...ENDING_SIGNALS, ...PASSING_SIGNALS] : [];
  const run = async (): Promise<Stopped> => {
    const status = await whileAbortable(options.signal, () => stopper.stop('SIGTERM'), child.ended);
    await stopper.collect([...child.roster.connected]); // what it left running
    const { stopping, killed } = stopper;
    const byUs = stopping && !stopping.mainHadEnded ? (killed ? 'killed' : 'stopped') : undefined;
    return {
      stopped: stopping !== undefined,
      killed,
      ...status,
      ending: endingOf(child, status, byUs),
    };
  };
  return handlingSignals(signals, (signal) => stopper.onSignal(signal), run).finally(() =>
    stopper.end(),
  );
}
