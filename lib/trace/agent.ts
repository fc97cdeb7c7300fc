// Loaded into the traced process, before its script.
import { agentConfig, writeAll } from '../child/inside';
import { addon } from '../loop/addon';
import { originNs } from '../loop/clock';
import { host } from '../loop/host';
import { PHASES } from '../loop/phase';
import { captureOutput } from './capture';
import { FrameKind, FrameWriter, VIAS } from './frames';
import { via } from './via';

export interface TraceConfig {
  mark: string;
  phases: boolean;
}

function start({ mark, phases }: TraceConfig): void {
  addon.endWithParent();
  let open = true;
  const frames = new FrameWriter(mark, (bytes, length) => {
    try {
      writeAll(1, bytes, length);
    } catch {
      open = false;
    }
  });
  const watchers = host.watch();
  const origin = originNs();
  // Taken now, in case the script fakes its timers.
  const nowMs = performance.now.bind(performance);
  const exact = Number(host.precision === 'exact');
  frames.write({ kind: FrameKind.start, flag: exact, position: 0, timeNs: origin, sleptNs: 0 });

  captureOutput((kind, bytes) => {
    const timeNs = Math.round(nowMs() * 1e6);
    frames.write(
      { kind, flag: VIAS.indexOf(via()), position: host.position(), timeNs, sleptNs: 0 },
      bytes,
    );
    return open;
  });

  if (!phases) return;
  addon.meterSleep();
  watchers.listen(
    PHASES,
    (position, hrtimeNs, sleptNs) =>
      frames.write({
        kind: FrameKind.entry,
        flag: 0,
        position,
        timeNs: hrtimeNs - origin,
        sleptNs,
      }),
    false,
  );
}

const config = agentConfig<TraceConfig>();
if (config) start(config);
