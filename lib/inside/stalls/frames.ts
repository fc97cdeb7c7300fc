import type { Location, SourceMaps } from '../source-maps';
import type { StackNode } from './chunk';
import { isUsers, type Stacks } from './samples';
import { Sums } from './sums';

/** A function that was running. `line` is where it is declared, and `hotLine` its most sampled. */
export interface StackFrame extends Location {
  /** The share of the stall that was spent in it, or in the parts of Node that it called. */
  self: number;
  /** The share for which it was on the stack. */
  total: number;
  /** The function of Node's that it mostly waited for, such as `pbkdf2Sync`. */
  calling?: string;
}

const MAX_FRAMES = 12;
const NOTABLE_SHARE = 0.05;

const keyOf = ({ url, line, column, name }: StackNode): string =>
  `${url} ${line} ${column} ${name}`;

interface Tallied {
  node: StackNode;
  self: number;
  total: number;
  lines: Sums<number>;
  calls: Sums<string>;
  /** Its callers in its commonest stack. */
  callers?: Tallied[];
}

function tally(stacks: Stacks): Tallied[] {
  const functions = new Map<string, Tallied>();
  const of = (node: StackNode): Tallied => {
    const key = keyOf(node);
    const found = functions.get(key) ?? {
      node,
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
    const top = nodes[0] as StackNode;
    const [leaf, ...callers] = [...new Set(nodes.map(of))] as [Tallied, ...Tallied[]];
    leaf.self += share;
    leaf.callers ??= callers;
    for (const each of [leaf, ...callers]) each.total += share;
    const called = stack[stack.indexOf(top) - 1];
    if (called) leaf.calls.add(called.name, share);
    // V8 counts lines for the whole profile and not for each sample, so they are shared out.
    const ticks = top.lineTicks;
    const all = ticks.reduce((sum, each) => sum + each.ticks, 0);
    for (const each of ticks) leaf.lines.add(each.line, (share * each.ticks) / all);
  }
  return [...functions.values()];
}

/** The hottest function, its callers, and then any other that took a notable share. */
export function framesOf(stacks: Stacks, maps: SourceMaps): StackFrame[] {
  const hot = tally(stacks).sort((a, b) => b.self - a.self);
  // In a chain of quick jobs most of the time is Node's own, but the job is what can be mended.
  const first = hot.find(({ node, self }) => isUsers(node) && self >= NOTABLE_SHARE) ?? hot[0];
  if (first === undefined) return [];
  const notable = hot.filter(
    ({ node, self }) => self >= NOTABLE_SHARE || (self > 0 && isUsers(node)),
  );
  const chosen = new Set([
    first,
    ...(first.callers ?? []).slice(0, MAX_FRAMES / 2),
    ...notable.flatMap((each) => [each, ...(each.callers ?? []).slice(0, 1)]),
  ]);
  return [...chosen].slice(0, MAX_FRAMES).map(({ node, self, total, lines, calls }) => {
    const { name, url, line, column } = node;
    const place = {
      name: name || '(anonymous)',
      file: url,
      line,
      hotLine: lines.ranked()[0]?.[0] ?? null,
    };
    const [calling, share = 0] = calls.ranked()[0] ?? [];
    return {
      ...maps.locate(place, Math.max(0, column - 1)),
      self,
      total,
      ...(calling && share > self / 2 && { calling }),
    };
  });
}
