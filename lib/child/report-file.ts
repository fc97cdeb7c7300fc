import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/**
 * Lends `work` a file for agents to `report()` to, and returns what they wrote. A file, unlike a
 * pipe, reaches the script's own children too, and keeps what a killed process had said.
 */
export async function withReportFile<Result, Report>(
  work: (path: string) => Promise<Result>,
): Promise<[Result, Report[]]> {
  const folder = mkdtempSync(join(tmpdir(), 'uvscope-'));
  try {
    const path = join(folder, 'reports');
    writeFileSync(path, '');
    const result = await work(path);
    const lines = readFileSync(path, 'utf8').split('\n').slice(0, -1);
    return [result, lines.map((line) => JSON.parse(line))];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
