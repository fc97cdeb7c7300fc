import type { Ending } from '../child/ending';
import type { ExitStatus } from '../child/keeper';
import type { Stopped } from '../child/stop';
import type { Site } from '../inside/sites';
import { nearPath } from './cast';

export type Ended = ExitStatus & Partial<Stopped> & { ending: Ending };

export function siteName({ file, line }: Site): string {
  return `${nearPath(file)}:${line}`;
}

const KILLED = {
  stuck: 'it was stuck, and so could not act on the signal',
  'interrupted again': 'Ctrl-C was pressed while it was shutting down',
  'too slow': 'it had not shut down in time. --kill-after gives it longer',
};

/** Why it ended, or '' if its status says all that is known. */
function causeOf({ ending: { reason, site, error }, signal }: Ended): string {
  const at = site ? ` at ${siteName(site)}` : '';
  const causes = {
    drained: 'the loop drained',
    exit: site ? `process.exit() was called${at}` : '',
    exception: `an exception was not caught${at}${error ? ` (${error})` : ''}`,
    'unsettled await': 'the loop drained with a top-level await unsettled',
    signal: signal ? '' : 'a signal ended its Node',
    stopped: '',
    killed: '',
  };
  return causes[reason];
}

export function statusOf({ exitCode, signal }: ExitStatus): string {
  return signal ? `Ended by ${signal}` : `Exit code ${exitCode}`;
}

/** How the run ended, without its status. It is '' if there is no more to say. */
export function endingCause(result: Ended): string {
  const { killed, stopped, ending } = result;
  if (killed) return `uvscope killed the program: ${KILLED[killed]}.`;
  if (ending.reason === 'killed') return 'uvscope killed the program.';
  if (stopped) return 'uvscope stopped the program.';
  const cause = causeOf(result);
  return (
    cause && `${cause.startsWith('process') ? cause : cause[0]?.toUpperCase() + cause.slice(1)}.`
  );
}

export function endingSentence(result: Ended): string {
  return `${endingCause(result)} ${statusOf(result)}.`.trim();
}
