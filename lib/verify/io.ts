// Claims about the phases in which this process's I/O completes. Sockets stay on the loopback address.
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Server, Socket } from 'node:net';
import type { Place } from '../loop/phase';
import type { ClaimId, Judgement } from './claim';
import { allIn, IN_IO, phaseOf } from './trials';

const LOOPBACK = '127.0.0.1';
export const MISSING_SOCKET = '/nonexistent/uvscope.sock';

/** Starts a server that echoes, and gives its port. */
async function listen(): Promise<[Server, number]> {
  const server = createServer((peer) => peer.on('error', () => {}).pipe(peer)).listen(0, LOOPBACK);
  await once(server, 'listening');
  return [server, (server.address() as AddressInfo).port];
}

export const IO_EXPERIMENTS = {
  async 'refused-in-pending'(): Promise<Judgement> {
    const [server, port] = await listen();
    await once(server.close(), 'close');
    const refused = await phaseOf((done) => connect(port, LOOPBACK).on('error', done));
    const missing = await phaseOf((done) => connect(MISSING_SOCKET).on('error', done));
    return {
      verdict: allIn('pending', refused),
      evidence: `The refusal arrived in ${refused}. For comparison, the error for a missing Unix socket arrived in ${missing}.`,
    };
  },

  async 'close-event-in-close'(): Promise<Judgement> {
    const [server, port] = await listen();
    const client = connect(port, LOOPBACK);
    await once(client, 'connect');
    const socket = await phaseOf((done) => setImmediate(() => client.on('close', done).destroy()));
    const udp = createSocket('udp4');
    const datagram = await phaseOf((done) => setImmediate(() => udp.close(done)));
    // A server that still had a connection would put off its event until that had closed.
    const [unused] = await listen();
    const listener = await phaseOf((done) => setImmediate(() => unused.close(done)));
    await once(server.close(), 'close');
    return {
      verdict: allIn('close', socket, listener, datagram),
      evidence: `Each was closed from an immediate. A TCP connection's event ran in ${socket}, a listening socket's in ${listener} and a UDP socket's in ${datagram}.`,
    };
  },

  async 'io-in-poll'(): Promise<Judgement> {
    const [server, port] = await listen();
    const client = new Socket();
    const seen: Record<string, Place> = {
      'fs.stat()': await phaseOf(IN_IO),
      'a TCP connect': await phaseOf((done) => client.connect(port, LOOPBACK, done)),
      'a small write from an immediate': await phaseOf((done) =>
        setImmediate(() => client.write('x', done)),
      ),
      'a read': await phaseOf((done) => client.once('data', done)),
      'socket.end()': await phaseOf((done) => client.end(done)),
    };
    await once(server.close(), 'close');
    return {
      verdict: allIn('poll', ...Object.values(seen)),
      evidence: `The callback of ${Object.entries(seen)
        .map(([name, phase]) => `${name} ran in ${phase}`)
        .join('; of ')}.`,
    };
  },
} satisfies Partial<Record<ClaimId, () => Promise<Judgement>>>;
