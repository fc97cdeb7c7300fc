// Claims about the phases of this process's own loop. Sockets stay on the loopback address.
import { spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server } from 'node:net';
import { setTimeout as wait } from 'node:timers/promises';
import { host } from '../loop/host';
import type { Place } from '../loop/phase';
import { type ClaimId, type Finding, verdictOf } from './claim';

const LOOPBACK = '127.0.0.1';
export const MISSING_SOCKET = '/nonexistent/uvscope.sock';

/** The phase in which the callback that `begin` is given is called. */
function phaseOf(begin: (callback: () => void) => unknown): Promise<Place> {
  return new Promise((resolve) => begin(() => resolve(host.where().phase)));
}

/** Where the phase could not be seen, there is no ground for `holds` or `fails`. */
function isIn(phase: Place, claimed: Place): Finding['verdict'] {
  return phase === 'unknown' ? 'varies' : verdictOf(phase === claimed);
}

async function listen(): Promise<[Server, number]> {
  const server = createServer((peer) => peer.on('error', () => {}).resume()).listen(0, LOOPBACK);
  await once(server, 'listening');
  return [server, (server.address() as AddressInfo).port];
}

/** The longest single sleep in poll during `work`, and how long `work` took. */
async function longestSleep(
  work: () => Promise<unknown>,
): Promise<{ sleptMs: number; tookMs: number }> {
  await new Promise((resolve) => setImmediate(resolve));
  let [atPollNs, longestNs] = [0, 0];
  const stops = [
    host.watch().listen(['poll'], (_position, _time, sleptNs) => {
      atPollNs = sleptNs;
    }),
    host.watch().listen(['check'], (_position, _time, sleptNs) => {
      longestNs = Math.max(longestNs, sleptNs - atPollNs);
    }),
  ];
  const fromMs = performance.now();
  await work();
  const tookMs = performance.now() - fromMs;
  await new Promise((resolve) => setImmediate(resolve));
  for (const stop of stops) stop();
  return { sleptMs: longestNs / 1e6, tookMs };
}

export const PHASE_EXPERIMENTS = {
  async 'refused-in-pending'(): Promise<Finding> {
    const [server, port] = await listen();
    const ended = await phaseOf((done) => {
      const socket = connect(port, LOOPBACK, () => socket.end(done));
    });
    await once(server.close(), 'close');
    const refused = await phaseOf((done) => connect(port, LOOPBACK).on('error', done));
    const missing = await phaseOf((done) => connect(MISSING_SOCKET).on('error', done));
    return {
      verdict: isIn(refused, 'pending'),
      evidence: `The refusal arrived in ${refused}, a missing Unix socket in ${missing}, and the callback of socket.end() in ${ended}.`,
    };
  },

  async 'close-event-in-close'(): Promise<Finding> {
    const [server, port] = await listen();
    const client = connect(port, LOOPBACK);
    await once(client, 'connect');
    const socket = await phaseOf((done) => client.on('close', done).destroy());
    const udp = createSocket('udp4');
    const datagram = await phaseOf((done) => setImmediate(() => udp.close(done)));
    await wait(10);
    const listener = await phaseOf((done) => setImmediate(() => server.close(done)));
    return {
      verdict: isIn(socket, 'close'),
      evidence: `A TCP socket's ran in ${socket}. Closed from an immediate, a server's ran in ${listener} and a UDP socket's in ${datagram}.`,
    };
  },

  async 'poll-sleeps'(): Promise<Finding> {
    const timer = await longestSleep(() => {
      const later = setTimeout(() => {}, 5000);
      return wait(150).then(() => clearTimeout(later));
    });
    const queued = await longestSleep(() => new Promise((resolve) => setImmediate(resolve)));
    const neither = await longestSleep(() =>
      once(spawn('sleep', ['0.4'], { stdio: 'ignore' }), 'exit'),
    );
    const unref = await longestSleep(() => {
      setImmediate(() => {}).unref();
      return wait(150);
    });
    const slept = ({ sleptMs }: { sleptMs: number }): string => `${sleptMs.toFixed(0)} ms`;
    return {
      verdict: verdictOf(
        timer.sleptMs > 50 && timer.tookMs < 5000,
        queued.sleptMs === 0,
        neither.sleptMs > 100,
      ),
      evidence:
        `Its longest sleep was ${slept(timer)} with timers at 150 and 5000 ms, ${slept(queued)} with an immediate, and ` +
        `${slept(neither)} with neither, until a child exited after ${neither.tookMs.toFixed(0)} ms. ` +
        `With an unreferenced immediate and a 150 ms timer it was ${slept(unref)}.`,
    };
  },
} satisfies Partial<Record<ClaimId, () => Promise<Finding>>>;
