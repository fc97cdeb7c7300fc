// Loaded into each profiled thread, before its script. The measuring is done by native/profile.
import { defineAgent } from '../child/join';
import { nowNs } from '../loop/clock';
import { liveHandles } from './handles';
import type { Message, ProfileConfig } from './messages';

export const start = defineAgent<ProfileConfig>(({ run: { config }, link, launcher }) => {
  link.profile({
    stallNs: launcher ? Infinity : config.stallNs,
    shortestNs: (!launcher && config.shortestNs) || Infinity,
    onStopped(): void {
      let keptAlive = null;
      try {
        keptAlive = liveHandles();
      } catch {} // the program may have frozen or replaced what that uses
      link.send<Message>({ type: 'turned', keptAlive });
    },
  });
  link.send<Message>({ type: 'start', atNs: nowNs() });
});
