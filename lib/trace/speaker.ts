import type { ThreadId } from '../common/thread';
import type { Site } from '../inside/sites';
import { unpack } from '../loop/phase';
import type { TraceCallback, TraceOrigin, TraceWait } from './events';
import { STREAMS } from './frames';
import type { Note } from './notes';
import { QueuedLabels } from './queued';

export interface NoteListener {
  onCallback(callback: TraceCallback): void;
  /** Returns whether it keeps the wait, which is then given its end when that is known. */
  onWait(wait: TraceWait): boolean;
}

/** What the decoder must remember of one thread. */
export class Speaker {
  /** What the thread's times lack of the trace's. */
  readonly offsetNs: number;
  /** All its loop's sleep, at its last entry. */
  sleptNs: number = 0;
  /** For a worker, by the index of each stream. */
  readonly queued: QueuedLabels[] = STREAMS.map(() => new QueuedLabels());
  readonly #id: ThreadId;
  readonly #firstId: number;
  readonly #origins = new Map<number, TraceOrigin>();
  readonly #running = new Map<number, TraceCallback>();
  readonly #waiting = new Map<number, TraceWait>();
  #noteParts: Buffer[] = [];

  /** `firstId` is what is added to the thread's own numbers for its callbacks. */
  constructor({ pid, threadId }: ThreadId, offsetNs: number, firstId: number) {
    this.#id = { pid, threadId };
    this.offsetNs = offsetNs;
    this.#firstId = firstId;
  }

  /** The id in the trace of one of the thread's callbacks. 0 stands for none. */
  idOf(number: number): number | null {
    return number === 0 ? null : this.#firstId + number;
  }

  siteOf(origin: number): Site | null {
    return this.#origins.get(origin)?.site ?? null;
  }

  /** Takes the payload of a frame of notes. `more` says that it goes on in the next. */
  readNotes(payload: Buffer, more: boolean, listener: NoteListener): void {
    this.#noteParts.push(payload);
    if (more) return;
    const notes: Note[] = JSON.parse(String(Buffer.concat(this.#noteParts.splice(0))));
    for (const note of notes) this.#read(note, listener);
  }

  #read(note: Note, listener: NoteListener): void {
    if (note.type === 'origin') {
      this.#origins.set(note.id, note.origin);
      return;
    }
    const timeNs = note.timeNs + this.offsetNs;
    if (note.type === 'ended') {
      const callback = this.#running.get(note.id);
      if (callback)
        Object.assign(callback, { durationNs: timeNs - callback.timeNs, finished: true });
      this.#running.delete(note.id);
      return;
    }
    if (note.type === 'waited') {
      const wait = this.#waiting.get(note.id);
      if (wait) wait.toNs = timeNs;
      this.#waiting.delete(note.id);
      return;
    }
    // Its definition is missing only if that was in a pipe which has been closed.
    const origin = this.#origins.get(note.origin) ?? {
      resource: '',
      api: '',
      site: null,
      dependency: null,
    };
    const scheduledBy = this.idOf(note.scheduledBy);
    if (note.type === 'began') {
      const { lateNs, nested } = note;
      const callback: TraceCallback = {
        id: this.#firstId + note.id,
        ...origin,
        ...unpack(note.position),
        ...{ timeNs, durationNs: 0, finished: false, scheduledBy, lateNs, nested },
        ...this.#id,
      };
      this.#running.set(note.id, callback);
      listener.onCallback(callback);
    } else {
      const dueNs = note.dueNs === null ? null : note.dueNs + this.offsetNs;
      const wait = {
        queue: note.queue,
        ...origin,
        ...unpack(note.position),
        fromNs: timeNs,
        toNs: null,
        dueNs,
        scheduledBy,
        ...this.#id,
      };
      if (listener.onWait(wait)) this.#waiting.set(note.id, wait);
    }
  }
}
