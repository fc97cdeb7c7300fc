// V8 lays a sample in optimised code at the function that the rest was inlined into. An interrupt
// does see an inlined function, if that has a loop, and so can give it its share back.
import type { SeenPlace, StackNode, Work } from '../../loop/findings';
import { loopsIn } from './lines';
import { chainOf, NO_FUNCTION } from './stacks';

const isAt = (node: StackNode, place: SeenPlace): boolean =>
  node.script === place.script && node.name === place.name;

/**
 * Some releases leave inlined functions out of an interrupt's sample too. This adds one from its
 * place, whose line then stands for its declaration. Returns its index, or -1 if it has no known caller.
 */
function addUnsampled(place: SeenPlace, nodes: StackNode[], places: SeenPlace[]): number {
  const [from] = places
    .filter(({ callee }) => callee === place.name)
    .sort((a, b) => b.prompt - a.prompt);
  if (from === undefined) return -1;
  const [known] = nodes
    .filter((node) => isAt(node, from))
    .sort((a, b) => b.interrupts - a.interrupts);
  const others = places.filter((each) => each !== from);
  const caller = known ? nodes.indexOf(known) : addUnsampled(from, nodes, others);
  if (caller < 0) return -1;
  const { name, url, script, line, column } = place;
  return nodes.push({ ...NO_FUNCTION, caller, name, url, script, line, column: column - 1 }) - 1;
}

function addLoops(nodes: StackNode[], places: SeenPlace[]): void {
  for (const place of places) {
    if (place.callee !== undefined || place.prompt < 3 || nodes.some((node) => isAt(node, place)))
      continue;
    const node = nodes[addUnsampled(place, nodes, places)];
    const outer = node && chainOf(node, nodes).find(({ interrupts }) => interrupts > 0);
    if (!node || !outer) continue;
    node.interrupts = Math.min(place.prompt, outer.interrupts);
    outer.interrupts -= node.interrupts;
  }
}

/** Where interrupts found a loop far more often than the samples did, it gets its share of its caller's. */
export function undoInlining(work: Work): Work {
  const nodes = work.nodes.map((node) => ({ ...node }));
  const places = work.notes?.places ?? [];
  addLoops(nodes, places);
  const inlinedInto = new Map<StackNode, StackNode[]>();
  for (const node of nodes) {
    if (node.interrupts <= 2 * node.samples || !loopsIn(node, nodes, places)) continue;
    const outer = chainOf(node, nodes).find(({ samples }) => samples > 2 * node.samples);
    if (outer) inlinedInto.set(outer, [...(inlinedInto.get(outer) ?? []), node]);
  }
  for (const [outer, inlined] of inlinedInto) {
    const interrupts = inlined.reduce((sum, each) => sum + each.interrupts, outer.interrupts);
    for (const node of inlined) node.samples += (outer.samples * node.interrupts) / interrupts;
    outer.samples *= outer.interrupts / interrupts;
  }
  return { ...work, nodes };
}
