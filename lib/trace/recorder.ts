// In the child: gives each callback a row, and says which row the running code belongs to.
//
// Housekeeping gets a row only once it is seen to run the program's code: when it prints, schedules
// something from outside Node, or is slow. Promise jobs belong to the row that they follow.
import { type Running, watchCallbacks } from '../inside/callbacks';
import type { Known } from '../inside/origins';
import { dueNs, type Timeout } from '../inside/resources';
import { caller } from '../inside/sites';
import { newSlot } from '../inside/slot';
import { nowNs } from '../loop/clock';
import { host } from '../loop/host';
import { PHASES } from '../loop/phase';
import { isHousekeeping } from './housekeeping';
import type { Notebook } from './notebook';
import type { Waits } from './waits';

interface Row extends Running {
  /** 0 for as long as it is folded away. */
  id: number;
  scheduledBy: number;
  lateNs: number | null;
  /** When it, or the last promise job after it, returned. */
  endNs: number;
}

const SLOW_NS = 50e6;

export class Recorder {
  readonly #notebook: Notebook;
  readonly #waits: Waits | undefined;
  readonly #schedulers = newSlot<number>();
  /** The callbacks that have begun and not returned. There are several only in a nested run. */
  readonly #open: Row[] = [];
  /** The latest row that has returned, until it is certain that no more promise jobs will follow it. */
  #returned: Row | undefined;
  /** The latest callback that is not a tick, if it is folded away and has returned. */
  #foldedHead: Row | undefined;
  #rows = 0;

  constructor(notebook: Notebook, waits: Waits | undefined) {
    this.#notebook = notebook;
    this.#waits = waits;
    watchCallbacks({
      made: (origin, resource) => this.#made(origin, resource),
      before: (running) => this.#before(running),
      after: () => this.#after(),
      afterPromiseJob: () => this.#afterPromiseJob(),
    });
    host.watch().listen(PHASES, () => this.#settle(), false);
    process.on('exit', () => this.#settle());
  }

  /** For a write: the number of its callback, or 0, and that of an origin with the line that is printing. */
  printing(): { callback: number; origin: number } {
    const { site, dependency } = caller();
    const origin = this.#notebook.numberOf({ resource: '', api: '', site, dependency });
    const callback = this.#unfold();
    this.#notebook.flush();
    return { callback, origin };
  }

  #made(origin: Known, resource: object): void {
    const running = origin.inherited ? this.#current() : undefined;
    const scheduledBy = origin.inherited
      ? running?.id || (running?.scheduledBy ?? 0)
      : this.#unfold();
    this.#schedulers.set(resource, scheduledBy);
    if (!isHousekeeping(origin)) this.#waits?.made(origin, resource, scheduledBy);
  }

  #before(running: Running): void {
    const { origin, resource, timeNs } = running;
    if (origin.resource !== 'TickObject') this.#finish();
    this.#waits?.called(resource, timeNs);
    const lateNs =
      origin.resource === 'Timeout' ? Math.max(0, timeNs - dueNs(resource as Timeout)) : null;
    const scheduledBy = this.#schedulers.get(resource) ?? 0;
    const row = { ...running, id: 0, scheduledBy, lateNs, endNs: timeNs };
    this.#open.push(row);
    if (!isHousekeeping(origin)) this.#show(row);
  }

  #after(): void {
    const row = this.#open.pop() as Row;
    row.endNs = nowNs();
    if (row.id === 0 && row.endNs - row.timeNs >= SLOW_NS && row.origin.site) this.#show(row);
    if (row.id !== 0) {
      this.#finish(); // the last one of a nested run
      this.#returned = row;
    } else if (row.origin.resource !== 'TickObject') {
      this.#foldedHead = row;
    }
    if (row.id !== 0 && row.origin.resource === 'Timeout') {
      this.#waits?.repeated(row.origin, row.resource, row.scheduledBy);
    }
    this.#waits?.look();
  }

  #afterPromiseJob(): void {
    const row = this.#current();
    if (row) row.endNs = nowNs();
    this.#waits?.expectChange();
  }

  /** The row that the running code belongs to. It may be folded away. */
  #current(): Row | undefined {
    const open = this.#open.at(-1);
    if (open) return open;
    const row = this.#returned ?? this.#foldedHead;
    // `beforeExit` and `exit` follow the loop's last callback with no phase entry between.
    if (row && row.position !== host.position()) this.#finish();
    return this.#returned ?? this.#foldedHead;
  }

  /** The program's own code is running. Returns the number of its row, or 0 if it is the script itself. */
  #unfold(): number {
    const row = this.#current();
    if (row === undefined || row.id !== 0) return row?.id ?? 0;
    const isOpen = this.#open.length > 0;
    // An ES module's body is a promise job that follows one of the loader's callbacks, and a
    // worker's script is run from a message.
    const isScript = row.origin.site === null && row.origin.dependency === null;
    if (isScript && (!isOpen || this.#rows === 0)) return 0;
    this.#show(row);
    if (!isOpen) this.#returned = row;
    return row.id;
  }

  #show(row: Row): void {
    this.#finish();
    row.id = ++this.#rows;
    const { id, position, timeNs, scheduledBy, lateNs } = row;
    const [origin, nested] = [this.#notebook.numberOf(row.origin), row.nestedRuns > 0];
    this.#notebook.add({
      type: 'began',
      id,
      origin,
      position,
      timeNs,
      scheduledBy,
      lateNs,
      nested,
    });
    this.#notebook.flush(); // it may never return
  }

  #finish(): void {
    const row = this.#returned;
    this.#returned = this.#foldedHead = undefined;
    if (row) this.#notebook.add({ type: 'ended', id: row.id, timeNs: row.endNs });
  }

  /** The loop has moved on, so all that is known is sent. */
  #settle(): void {
    this.#finish();
    this.#waits?.lookIfChanged();
    this.#notebook.flush();
  }
}
