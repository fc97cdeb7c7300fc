// Gives events names that are the same in the next run, and after the program has been edited.
//
// A call from the user's code is `file:function:api:kind` and its occurrence. Inside a test, those
// are counted for that test alone, and `@` adds a hash of its title. What Node or a dependency goes
// on to do for a call is counted for that call alone, after a `/`.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { countUp } from '../../common/count';
import { takeStack } from '../../loop/engine';
import { authorOf } from '../code';
import type { Known } from '../origins';
import { caller, type Site, toSite } from '../sites';
import { newSlot } from '../slot';
import { toPath } from '../source-maps';

export interface Lineage {
  name: string;
  /** The name, with no occurrences in it. */
  group: string;
  /** The test that it follows from, or ''. */
  scope: string;
  site: Site;
  /** The call that began the chain, and how many steps of each kind have followed. */
  root: { name: string; group: string; steps?: Map<string, number> };
}

const DECLARES_TEST = /\b(?:test|it|specify)(?:\.\w+)*\s*\(\s*(['"`])(.*?)\1/;
const MAX_FRAMES = 50;

/** Leaves none of the characters that a token or a shell gives a meaning to. */
function spell(text: string): string {
  return text.replace(/[^\w./-]+/g, (run) =>
    Buffer.from(run).toString('hex').replace(/../g, '%$&'),
  );
}

const sourceLines = new Map<string, string[]>();

function lineAt({ file, line }: Site): string {
  if (!sourceLines.has(file)) {
    try {
      sourceLines.set(file, readFileSync(file, 'utf8').split('\n'));
    } catch {
      sourceLines.set(file, []); // it is code that has no file
    }
  }
  return sourceLines.get(file)?.[line - 1] ?? '';
}

/** The innermost test whose function is on the stack, or ''. */
function findScope(): string {
  for (const frame of takeStack(MAX_FRAMES)) {
    const file = frame.getFileName() ?? '';
    if (frame.isAsync() || authorOf(toPath(file)) !== 'user') continue;
    const start = { name: '', file, line: frame.getEnclosingLineNumber() ?? 0 };
    const title = DECLARES_TEST.exec(
      lineAt(toSite(start, frame.getEnclosingColumnNumber() ?? 1, frame)),
    );
    if (title)
      return `@${createHash('sha256')
        .update(title[2] as string)
        .digest('hex')
        .slice(0, 6)}`;
  }
  return '';
}

const scopes = newSlot<string>();

export class EventNamer {
  readonly #folder: string;
  readonly #calls = new Map<string, number>();
  readonly #places = newSlot<string>();

  /** Files are named relative to `folder`. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  placeOf(site: Site): string {
    const known = this.#places.get(site);
    if (known) return known;
    const name = site.name === '(anonymous)' ? '' : site.name;
    this.#places.set(site, `${spell(relative(this.#folder, site.file))}:${spell(name)}`);
    return this.placeOf(site);
  }

  /** Names what is being made now. `parent` is of the callback that is running, or has just run. */
  name(origin: Known, site: Site, kind: string, parent: Lineage | undefined): Lineage {
    const from = caller();
    const call = `${spell(origin.api)}:${kind}`;
    if (from.site === null && parent?.site === site) {
      const { root } = parent;
      root.steps ??= new Map();
      const name = `${root.name}/${call}${countUp(root.steps, call)}`;
      return { ...parent, name, group: `${root.group}/${call}` };
    }
    if (scopes.get(from) === undefined) scopes.set(from, findScope());
    const scope = scopes.get(from) || (parent?.scope ?? '');
    const group = `${this.placeOf(site)}:${call}`;
    const name = `${group}${countUp(this.#calls, group + scope)}${scope}`;
    return { name, group, scope, site, root: { name, group } };
  }
}
