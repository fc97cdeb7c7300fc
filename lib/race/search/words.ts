// A swap and a search's coverage as sentences. `explore()` and the reports of `race` both use them.

import { relative } from 'node:path';
import { withCommas } from '../../common/count';
import type { EventKind, Subject } from '../../inside/holds/events';
import type { Coverage } from './search';
import type { Swap } from './swap';

const PREFIXES: Partial<Record<EventKind, string>> = {
  read: 'input from ',
  connect: 'the connection of ',
  exit: 'the exit of ',
  message: 'a message from ',
  signal: 'the signal of ',
  close: 'the closing of ',
};

const VERBS: Partial<Record<EventKind, string>> = {
  job: 'finishes',
  timer: 'fires',
  immediate: 'runs',
};

function phrase({ kind, api, resource, site }: Subject): string {
  const place = site ? ` at ${relative('.', site.file)}:${site.line}` : '';
  return `${PREFIXES[kind] ?? ''}\`${api || resource}\`${place}`;
}

function another({ kind, api, resource }: Subject): string {
  return kind === 'read'
    ? 'other input from that line'
    : `another \`${api || resource}\` from that line`;
}

export function swapSentence({ held, overtakenBy: [first], beforeStart }: Swap): string {
  if (held.kind === 'thread') {
    return `${relative('.', held.site?.file ?? '')} usually starts in time. Here it was slow to start.`;
  }
  const subject = phrase(held).replace(/^[a-z]/, (letter) => letter.toUpperCase());
  const usually = `${subject} usually ${beforeStart ? 'does its work' : (VERBS[held.kind] ?? 'comes')}`;
  if (!first) return `${usually} on time. Here it was late.`;
  const other = phrase(first) === phrase(held) ? another(first) : phrase(first);
  return `${usually} first. Here ${other} overtook it.`;
}

const of = ({ tried, known }: Coverage['singles']): string =>
  `${tried === known ? 'all' : `${tried} of`} ${withCommas(known)}`;

export function coverageSentences(coverage: Coverage): string[] {
  const { events, contested, singles, pairs, missed, unavailable, truncated } = coverage;
  const tried = `Tried ${of(singles)} single changes${pairs.known > 0 ? ` and ${of(pairs)} pairs` : ''}.`;
  return [
    `Events that something could overtake: ${contested} of ${withCommas(events)}.`,
    singles.known > 0 && tried,
    missed > 0 &&
      `${missed} could not be made: the event did not occur again, or came too soon to be held.`,
    unavailable.length > 0 &&
      `This system cannot hold these events, so they were left alone: ${unavailable.join(', ')}.`,
    truncated && 'There were too many events, so only the first were looked at.',
  ].filter((sentence) => typeof sentence === 'string');
}
