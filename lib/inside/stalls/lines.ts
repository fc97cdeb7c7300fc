// The line of a function at which a stall was spent.
import type { Notes, SeenPlace, StackNode } from '../../loop/findings';
import type { HotPlace } from '../source-maps';

interface Point {
  line: number;
  column: number;
}

const compare = (a: Point, b: Point): number => a.line - b.line || a.column - b.column;

/**
 * The places in a function's body. Its entry is left out: an interrupt lands there after time that
 * was spent before the call. Of functions with one name, a place is in the last that begins before it.
 */
function placesIn(node: StackNode, nodes: StackNode[], places: SeenPlace[]): SeenPlace[] {
  const isAlike = ({ script, name }: StackNode | SeenPlace): boolean =>
    script === node.script && name === node.name;
  const later = nodes.filter((other) => isAlike(other) && compare(other, node) > 0);
  return places.filter(
    (place) =>
      isAlike(place) && compare(place, node) > 0 && later.every((each) => compare(place, each) < 0),
  );
}

/** Whether interrupts found the function itself at work, and so in a loop. */
export function loopsIn(node: StackNode, nodes: StackNode[], places: SeenPlace[]): boolean {
  return placesIn(node, nodes, places).some(
    ({ callee, prompt }) => callee === undefined && prompt > 0,
  );
}

/** V8's ticks, which are right for a function that is in a native call. */
function tickedLine({ lineTicks, samples, line }: StackNode): HotPlace | null {
  const most = lineTicks.find(({ ticks }) => ticks > samples / 2);
  return most && most.line >= line ? { line: most.line, column: null } : null;
}

/**
 * Where `node` called `callee`, or with no callee where it was itself at work: at a loop, or at a call
 * of a built-in function such as `JSON.parse`. It is `null` if that was not seen.
 */
export function hotPlaceOf(
  node: StackNode,
  callee: StackNode | undefined,
  nodes: StackNode[],
  { places, jobs }: Notes,
): HotPlace | null {
  const count = ({ prompt, late }: SeenPlace): number => prompt + late;
  const within = placesIn(node, nodes, places).sort((a, b) => count(b) - count(a));
  // A loop of quick calls is interrupted at the loop or at the call, whichever V8 has left a check in.
  const most =
    within.find((place) => place.callee === callee?.name) ??
    within.find(({ prompt }) => prompt > 2);
  const seen = most ? { line: most.line, column: most.column - 1 } : null;
  // After a built-in function, one late interrupt lands at whatever line comes next.
  if (callee || (most && count(most) > 1)) return seen;
  if (jobs.inNativeCalls > jobs.readings / 2) return tickedLine(node);
  return most?.prompt ? seen : null;
}
