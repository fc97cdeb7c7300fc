import type { Profiler, Runtime } from 'node:inspector';
import type { Location, SourceMaps } from './source-maps';

/** A function that was running. `line` is where it is declared, and `hotLine` its most sampled. */
export interface StackFrame extends Location {
  /** The share of the stall that was spent in it, or in the parts of Node that it called. */
  self: number;
  /** The share for which it was on the stack. */
  total: number;
  /** The function of Node's that it mostly waited for, such as `pbkdf2Sync`. */
  calling?: string;
}

type Node = Profiler.ProfileNode;

const MAX_FRAMES = 12;
const NOTABLE_SHARE = 0.05;

const isUsers = ({ callFrame: { url } }: Pick<Node, 'callFrame'>): boolean =>
  url !== '' && !url.startsWith('node:') && !url.endsWith('/dist/profile/agent.js');
const keyOf = ({ url, lineNumber, columnNumber, functionName }: Runtime.CallFrame): string =>
  `${url} ${lineNumber} ${columnNumber} ${functionName}`;

/** Amounts by key. */
class Sums<Key> extends Map<Key, number> {
  add(key: Key, amount: number): void {
    this.set(key, (this.get(key) ?? 0) + amount);
  }

  /** Largest first. */
  ranked(): [Key, number][] {
    return [...this].sort((a, b) => b[1] - a[1]);
  }
}

/** The stacks of one stretch of time, each leaf first, with its share of that time. */
export type Stacks = [Node[], number][];

/** Looks up V8's samples by time. Its clock is `uv_hrtime`'s, in microseconds. */
export class SampledProfile {
  readonly #timesNs: number[] = [];
  readonly #leaves: Node[];
  readonly #parents = new Map<Node, Node>();

  constructor({ nodes, samples = [], timeDeltas = [], startTime }: Profiler.Profile) {
    const byId = new Map(nodes.map((node) => [node.id, node]));
    for (const node of nodes.slice(1))
      for (const id of node.children ?? []) this.#parents.set(byId.get(id) as Node, node);
    this.#leaves = samples.map((id) => byId.get(id) as Node);
    let timeUs = startTime;
    for (const delta of timeDeltas) {
      timeUs += delta;
      this.#timesNs.push(timeUs * 1000);
    }
  }

  between(fromNs: number, toNs: number): Stacks {
    const counts = new Sums<Node>();
    let all = 0;
    for (const [i, timeNs] of this.#timesNs.entries()) {
      if (timeNs < fromNs || timeNs > toNs) continue;
      counts.add(this.#leaves[i] as Node, 1);
      all++;
    }
    return counts.ranked().map(([leaf, count]) => {
      const stack: Node[] = [];
      for (let node: Node | undefined = leaf; node; node = this.#parents.get(node))
        stack.push(node);
      return [stack, count / all];
    });
  }
}

function isInside(stack: Node[], name: string): boolean {
  return stack.some(
    ({ callFrame }) => callFrame.functionName === name && callFrame.url.startsWith('node:'),
  );
}

function shareOf(stacks: Stacks, matches: (stack: Node[]) => boolean): number {
  return stacks.reduce((sum, [stack, share]) => (matches(stack) ? sum + share : sum), 0);
}

export function shareInTicks(stacks: Stacks): number {
  return shareOf(stacks, (stack) => isInside(stack, 'processTicksAndRejections'));
}

/** The share that was spent under `require`, or in Node's loaders with none of the program running. */
export function shareLoading(stacks: Stacks): number {
  const inLoader = ({ callFrame }: Node): boolean =>
    callFrame.url.startsWith('node:internal/modules/');
  return shareOf(
    stacks,
    (stack) => isInside(stack, 'require') || (stack.some(inLoader) && !stack.some(isUsers)),
  );
}

interface Tallied {
  callFrame: Runtime.CallFrame;
  self: number;
  total: number;
  lines: Sums<number>;
  calls: Sums<string>;
  /** Its callers in its commonest stack. */
  callers?: Tallied[];
}

function tally(stacks: Stacks): Tallied[] {
  const functions = new Map<string, Tallied>();
  const of = ({ callFrame }: Node): Tallied => {
    const key = keyOf(callFrame);
    const found = functions.get(key) ?? {
      callFrame,
      self: 0,
      total: 0,
      lines: new Sums(),
      calls: new Sums(),
    };
    functions.set(key, found);
    return found;
  };
  for (const [stack, share] of stacks) {
    // Node's own frames say little, unless there are no others.
    const nodes = stack.some(isUsers) ? stack.filter(isUsers) : stack.slice(0, 1);
    const top = nodes[0] as Node;
    const [leaf, ...callers] = [...new Set(nodes.map(of))] as [Tallied, ...Tallied[]];
    leaf.self += share;
    leaf.callers ??= callers;
    for (const each of [leaf, ...callers]) each.total += share;
    const called = stack[stack.indexOf(top) - 1];
    if (called) leaf.calls.add(called.callFrame.functionName, share);
    // V8 counts lines for the whole profile and not for each sample, so they are shared out.
    const ticks = top.positionTicks ?? [];
    const all = ticks.reduce((sum, each) => sum + each.ticks, 0);
    for (const each of ticks) leaf.lines.add(each.line, (share * each.ticks) / all);
  }
  return [...functions.values()];
}

/** The hottest function, its callers, and then any other that took a notable share. */
export function framesOf(stacks: Stacks, maps: SourceMaps): StackFrame[] {
  const hot = tally(stacks).sort((a, b) => b.self - a.self);
  // In a chain of quick jobs most of the time is Node's own, but the job is what can be mended.
  const first =
    hot.find(({ callFrame, self }) => isUsers({ callFrame }) && self >= NOTABLE_SHARE) ?? hot[0];
  if (first === undefined) return [];
  const notable = hot.filter(
    ({ callFrame, self }) => self >= NOTABLE_SHARE || (self > 0 && isUsers({ callFrame })),
  );
  const chosen = new Set([
    first,
    ...(first.callers ?? []).slice(0, MAX_FRAMES / 2),
    ...notable.flatMap((each) => [each, ...(each.callers ?? []).slice(0, 1)]),
  ]);
  return [...chosen].slice(0, MAX_FRAMES).map(({ callFrame, self, total, lines, calls }) => {
    const { functionName, url, lineNumber, columnNumber } = callFrame;
    const place = {
      name: functionName || '(anonymous)',
      file: url,
      line: lineNumber + 1,
      hotLine: lines.ranked()[0]?.[0] ?? null,
    };
    const [calling, share = 0] = calls.ranked()[0] ?? [];
    return {
      ...maps.locate(place, columnNumber),
      self,
      total,
      ...(calling && share > self / 2 && { calling }),
    };
  });
}
