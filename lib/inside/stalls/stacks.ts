// What V8's stack samples say of a stretch of time.
import type { CallTree, StackNode, Work } from '../../loop/findings';
import { authorOf } from '../code';
import { Sums } from './sums';

/** The stacks of one stretch of time, each leaf first, with its share of that time. Largest first. */
export type Stacks = [StackNode[], number][];

/** Whether it is the program's, or a dependency's, as opposed to Node's. */
export function isPrograms({ url }: StackNode): boolean {
  return url !== '' && !url.startsWith('node:');
}

export const NO_FUNCTION: StackNode = {
  ...{ caller: -1, name: '', url: '', script: 0, line: 0, column: 0 },
  ...{ callback: false, samples: 0, collecting: 0, interrupts: 0, lineTicks: [] },
};

const COLLECTOR: StackNode = { ...NO_FUNCTION, name: '(garbage collector)' };

/** A node and its callers. */
export function chainOf(leaf: StackNode, nodes: StackNode[]): StackNode[] {
  const chain: StackNode[] = [];
  for (let node: StackNode | undefined = leaf; node; node = nodes[node.caller]) chain.push(node);
  return chain;
}

/** All Node-API functions share one entry, so V8 gives them all the name of one of them. */
function isWorthShowing(node: StackNode, caller: StackNode | undefined): boolean {
  if (node.url !== '') return authorOf(node.url) !== 'none';
  return !node.callback || caller === undefined || caller.url.startsWith('node:');
}

export function stacksOf({ nodes, collectingAlone }: CallTree): Stacks {
  const weights = new Sums<StackNode>([[COLLECTOR, collectingAlone]]);
  for (const node of nodes) weights.add(node, node.samples + node.collecting);
  const total = weights.total();
  return weights
    .ranked()
    .filter(([, weight]) => weight > 0)
    .map(([leaf, weight]): Stacks[0] => [
      chainOf(leaf, nodes).filter((node) => isWorthShowing(node, nodes[node.caller])),
      weight / total,
    ])
    .filter(([stack]) => stack.length > 0);
}

export function shareOf(stacks: Stacks, matches: (stack: StackNode[]) => boolean): number {
  return stacks.reduce((sum, [stack, share]) => (matches(stack) ? sum + share : sum), 0);
}

export function isInside(stack: StackNode[], nodesFunction: string): boolean {
  return stack.some(({ name, url }) => name === nodesFunction && url.startsWith('node:'));
}

export function shareCollecting({ nodes, collectingAlone, notes, lengthNs }: Work): number {
  if (!notes) return 0;
  const all = nodes.reduce(
    (sum, { samples, collecting }) => sum + samples + collecting,
    collectingAlone,
  );
  return Math.min(1, notes.pausedNs / lengthNs + (all && notes.collectorSteps / all));
}
