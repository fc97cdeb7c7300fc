// In the child: gathers notes, so that several go in one frame.
import { toJson } from '../common/json';
import type { Site } from '../inside/sites';
import type { TraceOrigin } from './events';
import type { Note } from './notes';

const placeOf = (site: Site | null): string =>
  site ? `${site.file} ${site.line} ${site.name}` : '';

export class Notebook {
  readonly #send: (json: Uint8Array) => void;
  readonly #origins = new Map<string, number>();
  #notes: Note[] = [];

  constructor(send: (json: Uint8Array) => void) {
    this.#send = send;
  }

  add(note: Note): void {
    if (this.#notes.push(note) >= 1000) this.flush();
  }

  /** The number that stands for an origin in other notes. It is never 0. */
  numberOf({ resource, api, site, dependency }: TraceOrigin): number {
    const key = `${resource} ${api} ${placeOf(site)} ${placeOf(dependency)}`;
    let id = this.#origins.get(key);
    if (id === undefined) {
      id = this.#origins.size + 1;
      this.#origins.set(key, id);
      this.add({ type: 'origin', id, origin: { resource, api, site, dependency } });
    }
    return id;
  }

  flush(): void {
    if (this.#notes.length === 0) return;
    this.#send(Buffer.from(toJson(this.#notes)));
    this.#notes = [];
  }
}
