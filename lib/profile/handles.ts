/** Something that was keeping the loop alive, and how many there were like it. */
export interface LiveHandle {
  /** libuv's name for a handle, or `request`. */
  type: string;
  detail: string;
  count: number;
}

interface ReportedHandle {
  type: string;
  is_active: boolean;
  is_referenced: boolean;
  localEndpoint?: { port: number } | null;
  remoteEndpoint?: unknown;
  pid?: number;
  fd?: number;
  signal?: string;
  filename?: string;
  firesInMsFromNow?: number;
}

function detailOf(handle: ReportedHandle, resources: string[]): string {
  const held = (name: string): number => resources.filter((resource) => resource === name).length;
  const { type, localEndpoint, remoteEndpoint, pid, fd, signal, filename, firesInMsFromNow } =
    handle;
  if (type === 'timer') return `due in ${Math.max(0, firesInMsFromNow ?? 0)} ms`;
  if (type === 'idle' && held('Immediate') > 0) return 'an immediate is waiting';
  if (remoteEndpoint) return 'connected';
  if (localEndpoint?.port) return `listening on port ${localEndpoint.port}`;
  if (pid) return `pid ${pid}`;
  return signal ?? filename ?? (fd === undefined ? '' : `descriptor ${fd}`);
}

/** Node's diagnostic report walks libuv's own list, so it has the handles of native addons too. */
export function liveHandles(): LiveHandle[] {
  const report = Object.assign(process.report, { excludeNetwork: true }); // or it looks up host names
  const { libuv } = report.getReport() as { libuv: ReportedHandle[] };
  const resources = process.getActiveResourcesInfo();
  const found = [
    ...libuv
      .filter((handle) => handle.is_active && handle.is_referenced)
      .map((handle) => ({ type: handle.type, detail: detailOf(handle, resources) })),
    ...resources
      .filter((name) => /Req|Query|(Connect|Write|Shutdown)Wrap/.test(name))
      .map((detail) => ({ type: 'request', detail })),
  ];
  const groups = new Map<string, LiveHandle>();
  for (const { type, detail } of found) {
    const key = `${type} ${detail}`;
    groups.set(key, { type, detail, count: (groups.get(key)?.count ?? 0) + 1 });
  }
  return [...groups.values()];
}
