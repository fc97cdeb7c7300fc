// In the child: the part of an agent that sends its thread's stalls and figures, and lets uvscope
// stop the thread, whatever that is doing.
import { keptAlive } from '../inside/kept-alive';
import { SourceMaps } from '../inside/source-maps';
import { sampleSpinner } from '../inside/stalls/spinner';
import { urlsIn } from '../inside/stalls/stalls';
import { loadingNs } from '../inside/stalls/startup';
import { nowNs } from '../loop/clock';
import type { Finding, InlineMap } from '../loop/findings';
import { host } from '../loop/host';
import { StallWatch } from '../loop/stall-watch';
import type { Found } from './chunk';
import type { Agent } from './join';
import type { ControlMessage } from './messages';

export interface SamplingConfig {
  /** Work in one phase is a stall from this length. */
  stallNs: number;
  /** The shortest span for a timeline, if there is to be one. */
  shortestNs: number | null;
}

/** uvscope names the stalls itself. It needs only the source maps that are in this thread's memory. */
function sendingFindings({ link, script }: Agent<unknown>): (findings: Finding[]) => void {
  const maps = new SourceMaps();
  const sent = new Set<string>();
  const newMaps = (finding: Finding): InlineMap[] => {
    for (const { url } of finding.notes?.maps ?? []) sent.add(url);
    return urlsIn(finding).flatMap(
      (url) => (!sent.has(url) && sent.add(url) && maps.inMemory(url)) || [],
    );
  };
  return (findings) => {
    try {
      for (const finding of findings) {
        const added = newMaps(finding);
        finding.notes = Object.assign(finding.notes ?? {}, {
          maps: [...(finding.notes?.maps ?? []), ...added],
        });
        if (finding.kind === 'work') link.leaveOutStartup(loadingNs(finding, script));
        else sampleSpinner(finding);
      }
    } catch {} // the program may have replaced what that uses, and the findings matter more
    link.send<Found>({ type: 'found', findings });
  };
}

/** Starts the native profiler, which sends its own chunks, and answers an order to stop. */
export function makeStoppable(agent: Agent<unknown>, config: SamplingConfig): void {
  const { link, launcher } = agent;
  const thresholdNs = launcher ? Infinity : config.stallNs;
  link.profile(
    new StallWatch(host.watch(), { thresholdNs, forAgent: true }, sendingFindings(agent)),
    {
      shortestNs: (!launcher && config.shortestNs) || Infinity,
      onStopped(): void {
        let list = null;
        try {
          list = keptAlive();
        } catch {} // the program may have replaced what that uses; libuv's own list has been sent
        link.send<ControlMessage>({ type: 'turned', keptAlive: list });
      },
    },
  );
  link.send<ControlMessage>({ type: 'started', atNs: nowNs() });
}
