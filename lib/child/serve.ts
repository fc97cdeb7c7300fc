import { connect } from './join';
import type { Run } from './messages';

export interface JobMessage<Found> {
  type: 'found';
  found: Found;
}

/** The body of a module that `runJob` starts. The process ends when `work` does. */
export function serveJob<Input, Found>(
  work: (input: Input, send: (found: Found) => void) => unknown,
): void {
  const { run, link } = connect(JSON.parse(process.argv[2] as string) as Run<Input>);
  const send = (found: Found): void => link.send<JobMessage<Found>>({ type: 'found', found });
  void Promise.resolve(work(run.config, send)).then(() => process.exit());
}
