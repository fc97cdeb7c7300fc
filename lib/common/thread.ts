export interface ThreadId {
  pid: number;
  /** As `worker_threads.threadId`: 0 for a process's main thread. */
  threadId: number;
}
