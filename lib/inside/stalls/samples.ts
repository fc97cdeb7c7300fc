// V8's stack samples, and what they say of a stretch of time.
import { isNameOfAddon } from '../../loop/engine';
import { authorOf } from '../code';
import type { StackNode, StackSamples, Stretch } from './chunk';
import { Sums } from './sums';

/** The stacks of one stretch of time, each leaf first, with its share of that time. */
export type Stacks = [StackNode[], number][];

/** Whether it is the program's, or a dependency's, as opposed to Node's. */
export function isUsers({ url }: StackNode): boolean {
  return url !== '' && !url.startsWith('node:');
}

/** A pool's worker waits for its next task in `Atomics.wait`, with only the pool's code on its stack. */
function isOnlyDependencies(stack: StackNode[]): boolean {
  return stack.every(({ url }) => authorOf(url) !== 'user');
}

export class Samples {
  readonly #nodes: StackNode[];
  readonly #samples: StackSamples['samples'];

  constructor({ nodes, samples }: StackSamples = { nodes: [], samples: [] }) {
    this.#nodes = nodes;
    this.#samples = samples;
  }

  within(stretch: Stretch): Stacks {
    const samples = this.#in(stretch);
    const counts = new Sums<number>();
    for (const { node } of samples) counts.add(node, 1);
    return counts
      .ranked()
      .map(([leaf, count]): Stacks[0] => [this.#stackOf(leaf), count / samples.length])
      .filter(([stack]) => stack.length > 0);
  }

  /** The parts of a worker's span in which it was not waiting for a task, and so was at work. */
  betweenWaits<Span extends Stretch>(span: Span): Span[] {
    const parts: Span[] = [];
    let [fromNs, workedUntilNs]: [number | undefined, number] = [span.fromNs, span.fromNs];
    for (const { node, timeNs, waiting } of this.#in(span)) {
      const idle = waiting && isOnlyDependencies(this.#stackOf(node));
      if (!idle) [fromNs, workedUntilNs] = [fromNs ?? timeNs, timeNs];
      else if (fromNs !== undefined) {
        parts.push({ ...span, fromNs, lengthNs: workedUntilNs - fromNs });
        fromNs = undefined;
      }
    }
    if (fromNs === undefined) return parts;
    return [...parts, { ...span, fromNs, lengthNs: span.fromNs + span.lengthNs - fromNs }];
  }

  /** The samples are in order of time. */
  #in({ fromNs, lengthNs }: Stretch): StackSamples['samples'] {
    const firstFrom = (timeNs: number): number => {
      let [low, high] = [0, this.#samples.length];
      while (low < high) {
        const middle = (low + high) >> 1;
        if ((this.#samples[middle]?.timeNs as number) < timeNs) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    return this.#samples.slice(firstFrom(fromNs), firstFrom(fromNs + lengthNs + 1));
  }

  #stackOf(leaf: number): StackNode[] {
    const stack: StackNode[] = [];
    for (let node = this.#nodes[leaf]; node; node = this.#nodes[node.caller]) stack.push(node);
    return stack.filter(({ url, name }) =>
      url === '' ? !isNameOfAddon(name) : authorOf(url) !== 'none',
    );
  }
}

function isInside(stack: StackNode[], name: string): boolean {
  return stack.some((node) => node.name === name && node.url.startsWith('node:'));
}

function shareOf(stacks: Stacks, matches: (stack: StackNode[]) => boolean): number {
  return stacks.reduce((sum, [stack, share]) => (matches(stack) ? sum + share : sum), 0);
}

export function shareInTicks(stacks: Stacks): number {
  return shareOf(stacks, (stack) => isInside(stack, 'processTicksAndRejections'));
}

/** The share that was spent under `require`, or in Node's loaders with none of the program running. */
export function shareLoading(stacks: Stacks): number {
  const inLoader = ({ url }: StackNode): boolean => url.startsWith('node:internal/modules/');
  return shareOf(
    stacks,
    (stack) => isInside(stack, 'require') || (stack.some(inLoader) && !stack.some(isUsers)),
  );
}
