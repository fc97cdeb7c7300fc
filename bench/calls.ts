import { execFileSync } from 'node:child_process';
import { existsSync, openSync, readFile } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { Loop } from 'uvscope';
import { allCalled, compare, immediateChain, nsEach, type Round, script } from './measure';

/** A private loop's calls that no other section times. */
export async function calls(): Promise<void> {
  const loop = new Loop();
  const monitor = loop.monitor();
  const each =
    (count: number, call: () => unknown): Round =>
    () =>
      nsEach(count, () => {
        for (let i = 0; i < count; i++) call();
        loop.run();
      });
  const [small, large] = [script('small.txt', 'x'), script('large.txt', 'x'.repeat(1 << 25))];
  const fifo = join(__dirname, 'fifo');
  if (!existsSync(fifo)) execFileSync('mkfifo', [fifo]);
  const pipe = openSync(fifo, 'r+');
  const stopping: Round = () => {
    const recording = loop.record();
    let left = 100_000;
    const idle = loop.idle().start(() => --left === 0 && idle.close());
    loop.run();
    return nsEach(600_000, () => recording.stop());
  };
  await compare(
    'Other calls (ns)',
    {
      'new Loop() and close()': each(300, () => new Loop().close()),
      'loop.setImmediate': each(100_000, () => loop.setImmediate(() => {})),
      "Node's setImmediate": () =>
        nsEach(100_000, () => allCalled(100_000, (done) => setImmediate(done))),
      'loop.readFile, 1 byte': each(1000, () => loop.readFile(small, () => {})),
      "Node's readFile, 1 byte": () =>
        nsEach(1000, () => allCalled(1000, (done) => readFile(small, done))),
      'loop.readFile, 32 MiB': each(1, () => loop.readFile(large, () => {})),
      "Node's readFile, 32 MiB": () =>
        nsEach(1, () => allCalled(1, (done) => readFile(large, done))),
      'loop.work, 0 ms': each(1000, () => loop.work(0, () => {})),
      'loop.poll, started and closed': each(1000, () =>
        loop
          .poll(pipe)
          .start(['readable'], () => {})
          .close(),
      ),
      'loop.signal, started and closed': each(1000, () =>
        loop
          .signal()
          .start('SIGUSR2', () => {})
          .close(),
      ),
      "Node's process.on and off, for a signal": () =>
        nsEach(1000, async () => {
          const listener = (): void => {};
          for (let i = 0; i < 1000; i++) process.on('SIGUSR2', listener).off('SIGUSR2', listener);
          await immediateChain(2);
        }),
      'loop.connect, refused': each(1000, () => loop.connect('/nonexistent', () => {})),
      "Node's connect, refused": () =>
        nsEach(1000, () => allCalled(1000, (done) => connect('/nonexistent').on('error', done))),
      'loop.idle, started and closed': each(10_000, () =>
        loop
          .idle()
          .start(() => {})
          .close(),
      ),
      'loop.async, sent to and closed': each(10_000, () =>
        loop
          .async(() => {})
          .send()
          .close(),
      ),
      'metrics()': each(10_000, () => loop.metrics()),
      'monitor.stats()': each(1000, () => monitor.stats()),
      'recording.stop(), for each entry': stopping,
    },
    5,
  );
  loop.close();
}
