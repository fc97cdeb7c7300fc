// uvscope's end of the channel: a socket in the run's private folder, with a connection from each
// watched thread. A message is a line of JSON, and an order is one byte.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { setImmediate as nextPass } from 'node:timers/promises';
import { ENUMS } from '../loop/layout';
import { writeAll } from '../loop/system';
import type { RunFolder } from './folder';
import type { ControlMessage, Hello, Sender } from './messages';

/** A watched thread, for as long as it is connected. */
export interface Connection {
  readonly closed: boolean;
  order(order: keyof typeof ENUMS.AgentOrder): void;
}

export interface ChannelListener<Peer> {
  /** Returns what stands for this thread in the calls below. */
  onHello(hello: Hello & Sender, connection: Connection): Peer;
  onMessage(message: { type: string }, peer: Peer): void;
  onClose(peer: Peer): void;
  /** Gets whatever the others throw. */
  onError(error: unknown): void;
}

function lineReader(receive: (line: string) => void): (chunk: Buffer) => void {
  let parts: Buffer[] = [];
  return (chunk) => {
    let from = 0;
    for (let end = chunk.indexOf('\n'); end >= 0; end = chunk.indexOf('\n', from)) {
      receive(String(Buffer.concat([...parts, chunk.subarray(from, end)])));
      parts = [];
      from = end + 1;
    }
    if (from < chunk.length) parts.push(chunk.subarray(from));
  };
}

function connectionOf(socket: Socket): Connection {
  return {
    get closed(): boolean {
      return socket.destroyed;
    },
    order(order): void {
      // If the thread has just ended, `socket.write` would fail and discard its last messages.
      const fd = (socket as { _handle?: { fd: number } | null })._handle?.fd;
      if (fd !== undefined) writeAll(fd, Uint8Array.of(ENUMS.AgentOrder[order]));
    },
  };
}

export class Channel<Peer> {
  readonly #folder: RunFolder;
  readonly #listener: ChannelListener<Peer>;
  readonly #server = createServer((socket) => this.#accept(socket));
  readonly #sockets = new Set<Socket>();

  constructor(folder: RunFolder, listener: ChannelListener<Peer>) {
    this.#folder = folder;
    this.#listener = listener;
  }

  async open(): Promise<void> {
    await once(this.#server.listen({ path: this.#folder.channel, exclusive: true }), 'listening');
    // A connection that cannot be accepted is closed, and its agent then leaves a note.
    this.#server.on('error', () => {});
  }

  /** Settles when all that has been sent so far has been delivered. One poll reads a full socket. */
  async drain(): Promise<void> {
    if (this.#sockets.size === 0) return;
    await nextPass();
    await nextPass();
  }

  /** What the Nodes that could not connect have left in the folder. */
  readNotes(): ControlMessage[] {
    const { notes } = this.#folder;
    const lines = existsSync(notes) ? readFileSync(notes, 'utf8').split('\n') : [];
    return lines.slice(0, -1).map((line) => JSON.parse(line));
  }

  close(): void {
    this.#server.close();
    for (const socket of this.#sockets) socket.destroy();
  }

  #accept(socket: Socket): void {
    const listener = this.#listener;
    let peer: Peer | undefined;
    const read = lineReader((line) => {
      const message = JSON.parse(line);
      if (peer === undefined) peer = listener.onHello(message, connectionOf(socket));
      else listener.onMessage(message, peer);
    });
    this.#sockets.add(socket);
    socket.on('data', (chunk: Buffer) => {
      try {
        read(chunk);
      } catch (error) {
        listener.onError(error);
      }
    });
    // A thread that ends with an order unread resets the connection, after its last message.
    socket.on('error', () => {});
    socket.on('close', () => {
      this.#sockets.delete(socket);
      if (peer !== undefined) listener.onClose(peer);
    });
  }
}
