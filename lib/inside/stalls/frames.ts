import type { Notes, StackNode } from '../../loop/findings';
import { authorOf, packageIn } from '../code';
import type { Location, Site, SourceMaps } from '../source-maps';
import { hotPlaceOf } from './lines';
import { chainOf, isPrograms, type Stacks } from './stacks';
import { Sums } from './sums';

/** A function that was running. `line` is where it is declared, and `hotLine` where it was at work. */
export interface StackFrame extends Location {
  /** The share of the stall that was spent in it, or in the parts of Node that it called. */
  self: number;
  /** The share for which it was on the stack. */
  total: number;
  /** The function of Node's that it mostly waited for, such as `pbkdf2Sync`. */
  calling?: string;
  /** The dependency that it is part of. */
  package?: string;
}

export interface Blame {
  /** The user's own function that was running, or that called the dependency which was. */
  site: Site | null;
  /** The hottest function, its callers, and then any other that took a notable share. */
  frames: StackFrame[];
}

const MAX_FRAMES = 12;
const NOTABLE_SHARE = 0.05;
/** A short stall has ten samples, and one of them in Node's own code means nothing. */
const NOTABLE_SHARE_OF_NODE = 0.15;

const keyOf = ({ script, line, column, name }: StackNode): string =>
  `${script} ${line} ${column} ${name}`;

class Tally {
  readonly node: StackNode;
  self: number = 0;
  total: number = 0;
  readonly calls: Sums<string> = new Sums();
  /** The function with a script that it had called, or `undefined` for none. */
  readonly callees: Sums<Tally | undefined> = new Sums();
  /** In its commonest stack. */
  callers: Tally[] | undefined;

  /** `node` is the function as in its commonest stack. */
  constructor(node: StackNode) {
    this.node = node;
  }
}

/** Returns each stack as the functions to be shown, leaf first. */
function tally(stacks: Stacks, all: StackNode[]): [Tally[], number][] {
  const functions = new Map<string, Tally>();
  const of = (node: StackNode): Tally => {
    const key = keyOf(node);
    if (!functions.has(key)) functions.set(key, new Tally(node));
    return functions.get(key) as Tally;
  };
  return stacks.map(([stack, share]) => {
    // Node's own frames say little, unless there are no others.
    const nodes = stack.some(isPrograms) ? stack.filter(isPrograms) : stack.slice(0, 1);
    const shown = [...new Set(nodes.map(of))];
    const [leaf, ...callers] = shown as [Tally, ...Tally[]];
    leaf.self += share;
    leaf.callers ??= callers;
    for (const each of shown) each.total += share;
    const called = stack[stack.indexOf(nodes[0] as StackNode) - 1];
    if (called) leaf.calls.add(called.name, share);
    // An interrupt sees the frames that are not shown too.
    const scripted = chainOf(stack[0] as StackNode, all)
      .filter(({ script }) => script !== 0)
      .map(of);
    for (const each of shown) each.callees.add(scripted[scripted.indexOf(each) - 1], share);
    return [shown, share];
  });
}

/** The innermost function of the user's own in most stacks, unless dependencies mostly ran by themselves. */
function findOwner(
  stacks: [Tally[], number][],
  isUsers: (each: Tally) => boolean,
): Tally | undefined {
  const owners = new Sums<Tally | undefined>();
  for (const [shown, share] of stacks) {
    if (shown.some(({ node }) => isPrograms(node))) owners.add(shown.find(isUsers), share);
  }
  const unowned = owners.get(undefined) ?? 0;
  return unowned > owners.total() / 2 ? undefined : owners.ranked().find(([owner]) => owner)?.[0];
}

function choose(
  hot: Tally[],
  owner: Tally | undefined,
  isUsers: (each: Tally) => boolean,
): Tally[] {
  // In a chain of quick jobs most of the time is Node's own, but the job is what can be mended.
  const first =
    hot.find(({ node, self }) => isPrograms(node) && self >= NOTABLE_SHARE) ?? owner ?? hot[0];
  if (first === undefined) return [];
  const callers = first.callers ?? [];
  // However deep the dependencies go, the user's own callers are there.
  const kept = new Set([...callers.slice(0, 4), ...callers.filter(isUsers).slice(0, 4)]);
  const notable = hot.filter(({ node, self }) => self >= NOTABLE_SHARE_OF_NODE || isPrograms(node));
  const chosen = new Set([
    first,
    ...callers.filter((each) => kept.has(each)),
    ...(owner ? [owner] : []),
    ...notable.flatMap((each) => [each, ...(each.callers ?? []).slice(0, 1)]),
  ]);
  return [...chosen].slice(0, MAX_FRAMES);
}

/** `nodes` are those that `stacks` were made of. Without `notes`, no frame has a `hotLine`. */
export function blame(stacks: Stacks, nodes: StackNode[], maps: SourceMaps, notes?: Notes): Blame {
  const declared = ({ name, url, line }: StackNode): Site => ({
    name: name || '(anonymous)',
    file: url,
    // V8 gives no line for the body of a module that was running before the sampler was.
    line: url === '' ? line : Math.max(1, line),
  });
  const columnOf = ({ column }: StackNode): number => Math.max(0, column - 1);
  // A bundle has the code of its dependencies in it, which only its map can tell apart.
  const isUsers = ({ node }: Tally): boolean =>
    authorOf(maps.site(declared(node), columnOf(node)).file) === 'user';
  const toFrame = ({ node, self, total, calls, callees }: Tally): StackFrame => {
    const hot = notes && hotPlaceOf(node, callees.ranked()[0]?.[0]?.node, nodes, notes);
    const location = maps.locate(declared(node), columnOf(node), hot ?? null);
    const [calling, share = 0] = calls.ranked()[0] ?? [];
    const dependency = packageIn(location.file);
    return {
      ...location,
      self: Math.min(1, self),
      total: Math.min(1, total),
      ...(calling && share > total / 2 && { calling }),
      ...(dependency && { package: dependency }),
    };
  };

  const shown = tally(stacks, nodes);
  const hot = [...new Set(shown.map(([[leaf]]) => leaf as Tally))].sort((a, b) => b.self - a.self);
  const owner = findOwner(shown, isUsers);
  const chosen = choose(hot, owner, isUsers);
  const frames = chosen.map(toFrame);
  const own = owner && frames[chosen.indexOf(owner)];
  return { site: own ? { name: own.name, file: own.file, line: own.line } : null, frames };
}
