// The queue that native/loop/orders.h describes.
import { addon } from './addon';
import { STRUCTS } from './layout';

const { OrdersHead, Order } = STRUCTS;
const { count: COUNT, loop: LOOP, running: RUNNING, subject: SUBJECT } = OrdersHead.at;
const { verb: VERB, id: ID, timeoutMs: TIMEOUT, repeatMs: REPEAT } = Order.at;
const [FIRST, STRIDE] = [OrdersHead.cells, Order.cells];
const CAPACITY = 64;

/** Carries out a loop's queued orders now. */
export const carryOut: (loop: number) => void = addon.carryOutOrders;

const cells = new Float64Array(FIRST + CAPACITY * STRIDE);
export const ORDER_CELLS: Float64Array = cells;

/** What the dispatcher has just been called about. The next call, by any loop, replaces it. */
export function subject(): number {
  return (cells[SUBJECT] as number) | 0;
}

/** Queues an order that can wait until the loop is next looked at. */
export function queue(
  loop: number,
  verb: number,
  id: number,
  timeoutMs: number,
  repeatMs: number,
): void {
  let count = (cells[COUNT] as number) | 0;
  if (count === CAPACITY || (count > 0 && cells[LOOP] !== loop)) {
    carryOut(cells[LOOP] as number);
    count = 0;
  }
  const at = FIRST + count * STRIDE;
  cells[at + VERB] = verb;
  cells[at + ID] = id;
  cells[at + TIMEOUT] = timeoutMs;
  cells[at + REPEAT] = repeatMs;
  cells[LOOP] = loop;
  cells[COUNT] = count + 1;
}

/**
 * Gives an order that waits only until the end of the loop's running callback, in which its clock
 * stands still. Anywhere else it is carried out now: a timer must count from this moment.
 */
export function order(
  loop: number,
  verb: number,
  id: number,
  timeoutMs: number,
  repeatMs: number,
): void {
  queue(loop, verb, id, timeoutMs, repeatMs);
  if (cells[RUNNING] !== loop) carryOut(loop);
}
