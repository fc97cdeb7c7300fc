import { checkWorkOptions, runJob, type WorkOptions } from '../child/job';
import { findRuntimes, header, type ResultHeader, type Runtime } from '../child/runtime';
import { CLAIMS, type Claim, type ClaimId, type Judgement } from './claim';
import { FRESH_EXPERIMENTS, runner } from './fresh';

export interface VerifyOptions extends WorkOptions {
  /** The Nodes to compare. This one by default. */
  node?: string | readonly string[] | undefined;
}

export interface VerifyResult extends ResultHeader {
  interrupted: boolean;
  /** Those of the first Node. */
  claims: Claim[];
  results: (Runtime & { claims: Claim[] })[];
}

const IDS = Object.keys(CLAIMS) as ClaimId[];

async function verifyOne(
  runtime: Runtime,
  signal: AbortSignal | undefined,
  onFound: () => void,
): Promise<Claim[]> {
  const judgements = new Map<string, Judgement>();
  const add = ([id, judgement]: [string, Judgement]): void => {
    if (signal?.aborted) return; // its experiment was cut short
    judgements.set(id, judgement);
    onFound();
  };
  await runJob(runtime, 'verify', null, signal, add);
  for (const [id, experiment] of Object.entries(FRESH_EXPERIMENTS)) {
    add([id, await experiment(runner(runtime, signal))]);
  }
  return IDS.flatMap((id) => {
    const judgement = judgements.get(id);
    return judgement ? [{ id, claim: CLAIMS[id], ...judgement }] : [];
  });
}

/** Puts familiar claims about the event loop to the test. No verdict is looked up. */
export async function verify(options: VerifyOptions = {}): Promise<VerifyResult> {
  checkWorkOptions(options);
  const { signal, onProgress } = options;
  const runtimes = await findRuntimes(options.node);
  let done = 0;
  const onFound = (): void => onProgress?.(++done, IDS.length * runtimes.length);
  const results: VerifyResult['results'] = [];
  for (const runtime of runtimes)
    results.push({ ...runtime, claims: await verifyOne(runtime, signal, onFound) });
  const first = results[0] as (typeof results)[0];
  return { ...header(first), interrupted: signal?.aborted ?? false, claims: first.claims, results };
}
