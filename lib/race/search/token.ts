// A `v2` token spells a plan out: `v2.MAX-DELAY`, and then `+WAY,EVENT,MS[,UNTIL]` for each change.
import { argumentError } from '../../common/errors';
import { type Change, isHold, type Plan, WAYS } from '../../inside/holds/events';

export const DEFAULT_MAX_DELAY_MS = 750;

/** A replay may be on a busy machine, where what overtook the event takes longer to come. */
const REPLAY_PATIENCE_MS = 200;

const NAME = '[\\w%@=:./-]+';
const CHANGE = new RegExp(`^(${WAYS.join('|')}),(${NAME}),(\\d{1,7})(?:,(${NAME}))?$`);

export function forReplay(changes: Change[]): Change[] {
  return changes.map((change) =>
    isHold(change) ? { ...change, ms: Math.max(change.ms, REPLAY_PATIENCE_MS) } : change,
  );
}

export function toToken({ changes, maxDelayMs }: Plan): string {
  const spelt = changes.map(({ way, event, ms, until }) =>
    [way, event, ms, ...(until ? [until] : [])].join(),
  );
  return [`v2.${maxDelayMs}`, ...spelt].join('+');
}

export function fromToken(token: unknown): Plan {
  const [head = '', ...rest] = typeof token === 'string' ? token.split('+') : [];
  const matches = rest.map((part) => CHANGE.exec(part));
  if (!/^v2\.\d{1,6}$/.test(head) || matches.includes(null)) {
    throw argumentError('value', 'replay', 'a token from an explored outcome', token);
  }
  const changes = (matches as RegExpExecArray[]).map(
    ([, way, event, ms, until = '']) => ({ way, event, ms: Number(ms), until }) as Change,
  );
  return { changes, maxDelayMs: Number(head.slice(3)) };
}
