import type { SourceMaps } from '../inside/source-maps';
import type { Finding } from '../loop/findings';
import type { Chunk, Found } from './chunk';
import type { ControlMessage } from './messages';

export type StoppableMessage = Chunk | Found | ControlMessage;

/** The findings that a message has, once `maps` has learnt the source maps that came with them. */
export function findingsIn(message: StoppableMessage, maps: SourceMaps): Finding[] {
  const findings = ('findings' in message && message.findings) || [];
  for (const { notes } of findings) maps.learn(notes?.maps ?? []);
  return findings;
}
