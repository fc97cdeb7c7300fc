// The child's side of the other files here.
import { appendFileSync, writeSync } from 'node:fs';

export const AGENT_VARIABLE = 'UVSCOPE_AGENT';

export const CHANNEL_FD = 3;

export interface AgentMessage {
  config: unknown;
  spreads: boolean;
}

/**
 * Returns the agent's configuration, and removes the traces of its loading. It is `undefined` in a
 * worker of the script's, where Node loads the agent again. `module` is the agent's bundle.
 */
export function agentConfig<Config>(): Config | undefined {
  // If the script loads uvscope too, it then gets a probe of its own and cannot disturb the agent's.
  const forget = ({ id, children }: NodeJS.Module): void => {
    delete require.cache[id];
    children.forEach(forget);
  };
  forget(module);
  const at = process.execArgv.indexOf(__filename);
  if (at > 0) process.execArgv.splice(at - 1, 2);
  const text = process.env[AGENT_VARIABLE];
  if (text === undefined) return undefined;
  const { config, spreads } = JSON.parse(text) as AgentMessage;
  if (!spreads) delete process.env[AGENT_VARIABLE];
  return config as Config;
}

const nap = new Int32Array(new SharedArrayBuffer(4));

/** Blocks the thread without using the CPU. */
export function sleep(ms: number): void {
  Atomics.wait(nap, 0, 0, ms);
}

/** Taken now, because the trace agent replaces it. */
const write = writeSync;

/** Blocks until it is written, so it survives a crash or a script that never yields. */
export function writeAll(fd: number, bytes: Uint8Array, length: number = bytes.length): void {
  for (let done = 0; done < length; ) {
    try {
      done += write(fd, bytes, done, length - done);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EAGAIN') throw error;
      sleep(1);
    }
  }
}

/** Writes what `messageReader` reads. */
export function sendMessage(fd: number, message: unknown): void {
  writeAll(fd, Buffer.from(`${JSON.stringify(message)}\n`));
}

/** Adds a line of JSON to a `ReportFile`. Any process or thread may do so. */
export function report(path: string, value: unknown): void {
  appendFileSync(path, `${JSON.stringify(value)}\n`);
}

/** The body of a module that `runJob` starts. The process ends when `work` does. */
export function serveJob<Input, Message>(
  work: (input: Input, send: (message: Message) => void) => unknown,
): void {
  const send = (message: Message): void => sendMessage(1, message);
  void Promise.resolve(work(JSON.parse(process.argv[2] as string), send)).then(() =>
    process.exit(),
  );
}
