import { addon } from './addon';

/** No watch for stalls on this thread reports the time that `work` takes. */
export function asOwnWork<Result>(work: () => Result): Result {
  addon.beginOwnWork();
  try {
    return work();
  } finally {
    addon.endOwnWork();
  }
}
