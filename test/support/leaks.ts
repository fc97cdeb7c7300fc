// Fails any test that leaves a descriptor open or a handle on Node's own loop.
import { readdirSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { beforeAll, beforeEach, expect } from 'vitest';
import { run } from './child';

// Under an emulator or a sanitizer, children must start through the same wrapper.
process.execPath = process.env.UVSCOPE_TEST_NODE ?? process.execPath;

// Not timers: V8 keeps its own delayed tasks on those, and ours come with a prepare and a check.
const KINDS = ['idle', 'prepare', 'check', 'poll', 'async', 'process', 'pipe', 'tcp'];

function census() {
  const handles = process.report.getReport().libuv.filter(({ type }) => KINDS.includes(type));
  return { descriptors: readdirSync('/dev/fd').length, handles: handles.length };
}

// Node opens some descriptors on first use, and keeps them.
beforeAll(async () => {
  await stat('.');
  await run(['--version']);
});

beforeEach(({ onTestFinished }) => {
  const before = census();
  const leaked = (now) => now.descriptors > before.descriptors || now.handles > before.handles;
  onTestFinished(async () => {
    // Closing takes Node's loop a few passes.
    for (let tries = 0; tries < 100 && leaked(census()); tries++) await sleep(10);
    const after = census();
    expect(after.descriptors, 'open descriptors').toBeLessThanOrEqual(before.descriptors);
    expect(after.handles, "handles on Node's loop").toBeLessThanOrEqual(before.handles);
  });
});
