import { constants } from 'node:os';
import type { WorkOptions } from '../child/job';
import { ENDING_SIGNALS, handlingSignals } from '../child/signals';
import { bar } from '../report/layout';

/** Runs long work with a progress bar on a terminal. Ctrl-C ends it early, with what it has. */
export async function working<Result>(
  work: (options: WorkOptions) => Promise<Result>,
): Promise<Result> {
  const draw = (text: string): unknown =>
    process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`);
  const controller = new AbortController();
  const interrupt = (signal: NodeJS.Signals): void => {
    process.exitCode = 128 + constants.signals[signal];
    controller.abort();
  };
  const onProgress = (done: number, total: number): unknown =>
    draw(`${bar(done / total, 30)} ${done} of ${total}`);
  try {
    return await handlingSignals(ENDING_SIGNALS, interrupt, () =>
      work({ signal: controller.signal, onProgress }),
    );
  } finally {
    draw('');
  }
}
