/// <reference types="node" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

export type { ErrorCode } from './loop/errors';
export type { Async, Check, Handle, HandleType, Idle, Prepare } from './loop/handle';
export { type Host, host } from './loop/host';
export { Loop, type LoopMetrics, type RunMode } from './loop/loop';
export type { ObservedLoop } from './loop/observed';
export { PHASES, type Phase, type PhaseEntry, type Place, type Position } from './loop/phase';
export type { Recorded, Recording, RecordOptions } from './loop/recording';
export type { Cancellable } from './loop/schedule';
export type { Timer } from './loop/timer';
export type { PhaseListener, Subscription } from './loop/watchers';
export type { TraceEntry, TraceEvent } from './trace/decoder';
export type { Via } from './trace/frames';
export type { TraceLine } from './trace/lines';
export { type TraceOptions, type TraceResult, trace } from './trace/trace';
